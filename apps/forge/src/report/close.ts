import type { Ending } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { expecting, type Forge, issuesClosedBy, type Pull } from '@landq/forges';
import {
  type ForgeContext,
  isLongLived,
  makeCandidate,
  retargetPull,
  targetBranch,
  targetRef,
} from '@landq/queue';
import { findBuild, type PinnedChange, type RequestRow } from '@landq/storage';

/** How long GitHub is given to notice a merge by itself, before the pull request is closed for it. */
const NOTICE_MS = 60_000;

/** How and when a request landed. */
type Landed = Extract<Ending, { status: 'landed' }> & { at: number };

/** Pushes a failed candidate to a ref that its author can fetch. The ref is no branch, so it starts no CI. */
export async function keepCandidate(
  queueContext: ForgeContext,
  { n, ending }: RequestRow,
): Promise<string | null> {
  const { db, queue, remote } = queueContext;
  const build = ending?.reason.build ? await findBuild(db, queue, ending.reason.build) : undefined;
  if (!build?.headSha) return null;
  const candidate = await makeCandidate(queueContext, build.targetSha, build.batches);
  const ref = `refs/landq/${queue}/rejected/${n}`;
  return candidate.kind === 'made' && (await remote.push(ref, candidate.head)).kind === 'pushed' ? ref : null;
}

/** Whether the forge will see the pull request's own head on the target. */
async function headLanded(
  { remote, clone }: ForgeContext,
  head: string,
  landedSha: string,
): Promise<boolean> {
  const gone = await remote.fetch([{ sha: head }, { sha: landedSha }]);
  return gone.size === 0 && clone.isAncestor(head, landedSha);
}

/** Returns false while the forge is still expected to notice by itself. */
async function markLanded(
  queueContext: ForgeContext,
  forge: Forge,
  { landedSha, reason, at }: Landed,
  pull: Pull,
  head: string,
): Promise<boolean> {
  // `runway` has changed a stacked pull request's base to the target, unless the forge refused.
  if (pull.base === (await targetBranch(queueContext))) {
    if (await forge.markMerged(pull.number, landedSha)) return true;
    const recent = Date.now() - at < NOTICE_MS && reason.kind === 'landed';
    if (forge.noticesMerges && recent && (await headLanded(queueContext, head, landedSha))) return false;
  }
  await forge.close(pull.number);
  return true;
}

/** Retargets the pull requests on a landed branch before deleting it, since a forge would close them otherwise. */
async function clearBranch(
  queueContext: ForgeContext,
  forge: Forge,
  branch: string,
  tip: string,
): Promise<void> {
  if (await isLongLived(queueContext, branch)) return;
  let stranded = false;
  for (const above of await forge.openPulls(branch)) {
    const moved = await retargetPull(queueContext, above.number);
    stranded ||= !moved;
  }
  // landq makes the branches of reverts and of agents itself, so nobody else would delete them.
  const isOwn =
    branch.startsWith(`landq/${queueContext.queue}/`) ||
    branch.startsWith(`landq-agent/${queueContext.queue}/`);
  if (!(queueContext.config.forge.deleteBranches || isOwn) || stranded) return;
  // The lease on `tip` keeps the branch if someone has just pushed to it.
  const deleted = await queueContext.remote.push(`refs/heads/${branch}`, null, tip);
  if (deleted.kind === 'unanswered')
    throw new TransientFault(`${branch} could not be deleted: ${deleted.message}`);
}

/** A forge closes them only if it counts the pull request as merged. Like GitHub, landq does so on the default branch. */
async function closeIssues(queueContext: ForgeContext, forge: Forge, { description }: Pull): Promise<void> {
  const issues = issuesClosedBy(queueContext.config.forge, description);
  if (issues.length === 0 || (await queueContext.remote.defaultBranch()) !== (await targetRef(queueContext)))
    return;
  // Gitea refuses to close an issue that depends on open ones.
  for (const issue of issues) await forge.closeIssue(issue).catch(expecting(403, 412, 422));
}

/** Makes a landed pull request read as merged, or else closes it. Returns false if it must be looked at again. */
export async function closeLanded(
  queueContext: ForgeContext,
  landed: Landed,
  change: PinnedChange,
): Promise<boolean> {
  const { pull: pinned, sha, fullRef } = change;
  const forge = await queueContext.forge();
  const pull = pinned && (await forge.pull(pinned.number));
  if (!pinned || !pull || !fullRef) return true;
  await closeIssues(queueContext, forge, pull);
  // Git is asked, since the forge's API may not know of a push yet.
  const tip = pinned.fork ? pull.sha : (await queueContext.remote.refs([fullRef])).get(fullRef);
  // The branch has newer commits that have not landed, or its name has been reused.
  if (tip && tip !== sha && tip !== landed.landedSha) return true;

  if (pull.state === 'open' && !(await markLanded(queueContext, forge, landed, pull, tip ?? sha)))
    return false;
  if (tip && !pinned.fork) await clearBranch(queueContext, forge, pinned.branch, tip);
  return true;
}
