import { applyChange } from '@landq/git';
import { EVERY_SCOPE } from '@landq/planner';
import type { TryRow } from '@landq/storage';
import type { QueueContext } from '@landq/worker';

export type TryCandidate =
  | { kind: 'made'; head: string; scopes: string[] }
  | { kind: 'conflict'; paths: string[] }
  | { kind: 'target-gone' }
  | { kind: 'unusable'; why: string };

/** Squashes a try's changes onto a commit of the target. */
export async function makeTryCandidate(
  { clone, remote, config, signer, analyser }: QueueContext,
  target: string,
  { n, changes, createdAt }: TryRow,
): Promise<TryCandidate> {
  const gone = await remote.fetch([{ sha: target }, ...changes.map(({ sha }) => ({ sha }))]);
  const committer = { ...config.committer, date: `${Math.floor(createdAt / 1000)} +0000` };
  if (gone.has(target)) return { kind: 'target-gone' };

  let head = target;
  for (const [index, { ref, sha }] of changes.entries()) {
    if (gone.has(sha) || !(await clone.commitNamed(sha)))
      return { kind: 'unusable', why: `${ref} (${sha}) is not a commit on the remote` };
    const absorbed = changes.slice(0, index).map((change) => change.sha);
    const recipe = { sha, absorbed, author: committer, committer, message: `Try ${n}` };
    const applied = await applyChange(clone, head, { ...recipe, strategy: 'squash' }, signer);
    if ('conflicts' in applied) return { kind: 'conflict', paths: applied.conflicts };
    head = applied.commit;
  }
  const affected =
    config.scopes === 'all' ? [] : (await analyser.affected({ target, from: target, to: head })).scopes;
  return { kind: 'made', head, scopes: affected.length > 0 ? [...affected] : [EVERY_SCOPE] };
}
