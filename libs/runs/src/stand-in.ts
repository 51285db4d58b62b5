import { skipsCi } from '@landq/forges';
import { type Clone, commitsBetween, readCommits, writeCommit } from '@landq/git';
import type { JobOwner, ReadyJob } from './job';

// A stand-in is a commit with the same tree as the one to be tested, and a message and ID that belong to one build.

/** Whether a commit that the job tests has a marker such as `[skip ci]` in its message. */
export async function wouldBeSkipped(
  clone: Clone,
  { headSha, baseSha, targetSha }: ReadyJob,
): Promise<boolean> {
  const from = headSha === targetSha ? baseSha : targetSha;
  const commits = await (from === null
    ? readCommits(clone, [headSha])
    : commitsBetween(clone, [from], [headSha]));
  return commits.some(({ message }) => skipsCi(message));
}

/** Writes a stand-in for the job's head. If its base is not on the target, the base gets a stand-in too. */
export async function writeStandIn(
  owner: JobOwner,
  job: ReadyJob,
): Promise<{ headSha: string; baseSha?: string }> {
  const { clone, config, signer } = owner.queueContext;
  const { headSha, baseSha, targetSha } = job;
  const committer = { ...config.committer, date: `${Math.floor(job.createdAt / 1000)} +0000` };
  async function standIn(sha: string, parent: string): Promise<string> {
    const message = `Test ${job.queue}/${job.kind}/${job.build}\n\nIt has the content of ${sha}.`;
    const tree = await clone.treeOf(sha);
    return writeCommit(clone, { tree, parents: [parent], message, author: committer, committer }, signer);
  }

  if (baseSha === null) return { headSha: await standIn(headSha, headSha) };
  const baseIsOnTarget = headSha === targetSha || baseSha === targetSha;
  const base = baseIsOnTarget ? baseSha : await standIn(baseSha, targetSha);
  return { baseSha: base, headSha: await standIn(headSha, base) };
}
