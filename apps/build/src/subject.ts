import { isBare, isFromFork } from '@landq/queue';
import type { ReadyBuild } from '@landq/runs';
import {
  type BuildRow,
  type BuildSubject,
  findChangesBySha,
  findLastLandedMove,
  findRequests,
  getTry,
  type JobRow,
  listBuildsOfTree,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';

/** A build whose candidate is in this worker's clone. */
export type MadeBuild = BuildRow & BuildSubject;

/** A build of the bare target vouches for no batch, so its base is where the queue last left the target. */
async function baseOfTip({ db, queue, clone }: QueueContext, tip: string): Promise<string> {
  const landed = await findLastLandedMove(db, queue);
  const known = landed && landed.sha !== tip && (await clone.commitNamed(landed.sha));
  if (known && (await clone.isAncestor(known, tip))) return known;
  return (await clone.commitNamed(`${tip}^`)) ?? tip;
}

/** Works out what a build tests, from its candidate. `commits` has each batch's last commit. */
export async function subjectOf(
  queueContext: QueueContext,
  { vouches, targetSha, tryN }: BuildRow,
  { commits = [], head }: { commits?: string[]; head: string },
): Promise<BuildSubject> {
  const { clone } = queueContext;
  const baseSha =
    vouches === 0 && tryN === null
      ? await baseOfTip(queueContext, head)
      : (commits.at(-vouches - 1) ?? targetSha);
  return { headSha: head, baseSha, tree: await clone.treeOf(head), baseTree: await clone.treeOf(baseSha) };
}

/** A command gets no secrets in such a build. */
export async function hasForksCode(
  { db, queue, config }: QueueContext,
  { batches, tryN }: BuildRow,
): Promise<boolean> {
  if (!config.forge) return false;
  const holders = tryN === null ? await findRequests(db, queue, batches) : [await getTry(db, queue, tryN)];
  return holders.some(isFromFork);
}

/** Describes a build for the runners of its jobs. */
export function readyBuildOf(queueContext: QueueContext, build: MadeBuild, jobs: JobRow[]): ReadyBuild {
  const { db, queue } = queueContext;
  const { n, targetSha, headSha, baseSha, tree } = build;
  return {
    buildName: String(n),
    headSha,
    baseSha,
    targetSha,
    announcedByBranch: true,
    confirmsFailure: jobs.some((job) => isBare(job) || job.standing === 'second-try'),
    hasForksCode: () => hasForksCode(queueContext, build),
    async solePull() {
      const [change, another] = (await findRequests(db, queue, build.batches)).flatMap(
        ({ changes }) => changes,
      );
      // A fork's checks had no secrets, so the tests that need them may have been skipped.
      return change?.pull && !change.pull.fork && !another
        ? { number: change.pull.number, sha: change.sha }
        : undefined;
    },
    // CI may have seen the commit on the target, in another build, or on its author's branch.
    mayHaveOtherChecks: async () =>
      headSha === targetSha ||
      (await listBuildsOfTree(db, queue, String(tree))).some(
        (other) => other.n !== n && other.headSha === headSha,
      ) ||
      (await findChangesBySha(db, queue, [headSha])).length > 0,
  };
}
