import { applyChange } from '@landq/git';
import { type BuildRow, findTry } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { type Candidate, makeCandidate } from '../candidate';

export type TryCandidate =
  | { kind: 'made'; head: string }
  | Extract<Candidate, { kind: 'conflict' | 'target-gone' }>
  | { kind: 'unusable'; why: string };

/** Squashes the changes of try `n` onto a commit of the target. */
export async function makeTryCandidate(
  { db, queue, clone, remote, config, signer }: QueueContext,
  target: string,
  n: number,
): Promise<TryCandidate> {
  const row = await findTry(db, queue, n);
  if (!row) return { kind: 'unusable', why: `try ${n} is no longer stored` };
  const { changes, createdAt } = row;
  const gone = await remote.fetch([{ sha: target }, ...changes.map(({ sha }) => ({ sha }))]);
  const committer = { ...config.committer, date: `${Math.floor(createdAt / 1000)} +0000` };
  if (gone.has(target)) return { kind: 'target-gone' };

  let head = target;
  for (const [index, { ref, sha, pull }] of changes.entries()) {
    if (gone.has(sha) || !(await clone.commitNamed(sha)))
      return { kind: 'unusable', why: `${ref} (${sha}) is not a commit on the remote` };
    const absorbed = changes.slice(0, index).map((change) => change.sha);
    const recipe = { sha, absorbed, author: committer, committer, message: pull?.title ?? `Try ${n}` };
    const applied = await applyChange(clone, head, { ...recipe, strategy: 'squash' }, signer);
    if ('conflicts' in applied) return { kind: 'conflict', batch: 0, paths: applied.conflicts };
    head = applied.commit;
  }
  return { kind: 'made', head };
}

/** Makes the candidate of a build of the line or of a try. */
export const candidateOf = (
  queueContext: QueueContext,
  { targetSha, batches, tryN }: BuildRow,
): Promise<Candidate | TryCandidate> =>
  tryN === null
    ? makeCandidate(queueContext, targetSha, batches)
    : makeTryCandidate(queueContext, targetSha, tryN);
