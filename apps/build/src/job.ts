import { type Candidate, isFromFork, updateQueuedBuild } from '@landq/queue';
import type { RunJob } from '@landq/runs';
import {
  type BuildRow,
  type BuildSubject,
  findChangesBySha,
  findLastLandedMove,
  findRequests,
  getTry,
  listBuildsOfTree,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';

/** A build of the bare target vouches for no batch, so its base is where the queue last left the target. */
async function baseOfTip({ db, queue, clone }: QueueContext, tip: string): Promise<string> {
  const landed = await findLastLandedMove(db, queue);
  const known = landed && landed.sha !== tip && (await clone.commitNamed(landed.sha));
  if (known && (await clone.isAncestor(known, tip))) return known;
  return (await clone.commitNamed(`${tip}^`)) ?? tip;
}

/** Works out what a build tests, from its candidate. */
export async function subjectOf(
  queueContext: QueueContext,
  { vouches, targetSha }: BuildRow,
  { commits, head }: Extract<Candidate, { kind: 'made' }>,
): Promise<BuildSubject> {
  const { clone, settings } = queueContext;
  const baseSha =
    vouches === 0 ? await baseOfTip(queueContext, head) : (commits.at(-vouches - 1) ?? targetSha);
  return {
    settings,
    headSha: head,
    baseSha,
    tree: await clone.treeOf(head),
    baseTree: await clone.treeOf(baseSha),
  };
}

/** A command gets no secrets for such a build. */
export async function hasForksCode(
  { db, queue, config }: QueueContext,
  { batches, tryN }: BuildRow,
): Promise<boolean> {
  if (!config.forge) return false;
  const holders = tryN === null ? await findRequests(db, queue, batches) : [await getTry(db, queue, tryN)];
  return holders.some(isFromFork);
}

/** Describes a build for its runner. */
export function jobOf(queueContext: QueueContext, build: BuildRow, subject: BuildSubject): RunJob {
  const { db, queue } = queueContext;
  const { n, targetSha, covers, createdAt } = build;
  const { headSha, baseSha, tree } = subject;
  return {
    n,
    name: String(n),
    headSha,
    baseSha,
    targetSha,
    scopes: covers,
    createdAt,
    announcedByBranch: true,
    hasForksCode: () => hasForksCode(queueContext, build),
    // CI may have seen the commit on the target, in another build, or on its author's branch.
    mayHaveOtherChecks: async () =>
      headSha === targetSha ||
      (await listBuildsOfTree(db, queue, tree)).some((other) => other.n !== n && other.headSha === headSha) ||
      (await findChangesBySha(db, queue, [headSha])).length > 0,
    updateIfQueued: (locked, changes) => updateQueuedBuild(locked, build, { ...subject, ...changes }),
  };
}
