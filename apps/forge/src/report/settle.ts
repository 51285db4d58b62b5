import { expecting, type Forge, type Pull } from '@landq/forges';
import { type ForgeRepository, makeCandidate, targetBranch } from '@landq/repository';
import { builds, type PinnedChange, type RequestRow } from '@landq/storage';

/** How long GitHub is given to notice a merge by itself, before the pull request is closed for it. */
const NOTICE_MS = 60_000;

/** Puts a failed candidate where its author can fetch it. It is no branch, so it starts no CI. */
export async function keepCandidate(
  repository: ForgeRepository,
  { n, ending }: RequestRow,
): Promise<string | null> {
  const { db, queue, remote } = repository;
  const build = ending?.reason.build ? await builds.find(db, queue, ending.reason.build) : undefined;
  if (!build?.headSha) return null;
  const candidate = await makeCandidate(repository, build.targetSha, build.batches);
  const ref = `refs/landq/${queue}/rejected/${n}`;
  return candidate.kind === 'made' && (await remote.push(ref, candidate.head)).kind === 'pushed' ? ref : null;
}

/** Whether the forge will see the pull request's own head on the target. */
async function headLanded(
  { remote, clone }: ForgeRepository,
  head: string,
  landedSha: string,
): Promise<boolean> {
  const gone = await remote.fetch([{ sha: head }, { sha: landedSha }]);
  return gone.size === 0 && clone.isAncestor(head, landedSha);
}

/** Answers false while the forge is still expected to notice by itself. */
async function markLanded(
  repository: ForgeRepository,
  forge: Forge,
  request: RequestRow,
  pull: Pull,
): Promise<boolean> {
  const landedSha = String(request.ending?.landedSha);
  const target = await targetBranch(repository);
  if (pull.base !== target) await forge.retarget(pull.number, target).catch(expecting(409, 422));
  if (await forge.markMerged(pull.number, landedSha)) return true;

  const recent = Date.now() - Number(request.endedAt) < NOTICE_MS && request.ending?.reason.kind === 'landed';
  if (forge.noticesMerges && recent && (await headLanded(repository, pull.sha, landedSha))) return false;
  await forge.close(pull.number);
  return true;
}

/** Those stacked on it move first, since a forge closes the pull requests whose base is deleted. */
async function clearBranch(
  repository: ForgeRepository,
  forge: Forge,
  pull: Pull,
  tip: string,
): Promise<void> {
  const target = await targetBranch(repository);
  // A long-lived branch, such as one merged into a release, stays what others are based on.
  const ref = `refs/heads/${pull.branch}`;
  if (pull.branch === target || ref === (await repository.remote.defaultBranch())) return;

  let stranded = false;
  for (const above of await forge.openPulls(pull.branch)) {
    const moved = await forge.retarget(above.number, target).then(() => true, expecting(409, 422));
    stranded ||= !moved;
  }
  // The lease keeps a branch whose name has been reused, or that has new commits.
  if (repository.config.forge.deleteBranches && !stranded) await repository.remote.push(ref, null, tip);
}

/** Makes a landed pull request read as merged, or else closes it. Answers false if it must be looked at again. */
export async function closeLanded(
  repository: ForgeRepository,
  request: RequestRow,
  change: PinnedChange,
): Promise<boolean> {
  const forge = await repository.forge();
  const pull = await forge.pull(Number(change.pull?.number));
  if (!pull) return true;
  const moved = repository.config.forge.moveBranches && pull.sha === request.ending?.landedSha;
  const tip = moved ? pull.sha : change.sha;
  // What was pushed to it since has not landed, so it stays open.
  if (pull.state === 'open' && pull.sha === tip && !(await markLanded(repository, forge, request, pull)))
    return false;
  if (change.pull && !change.pull.fork)
    await clearBranch(repository, forge, { ...pull, branch: change.pull.branch }, tip);
  return true;
}
