import { landingOf, requestId, shortSha, UserError } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { withoutClosingKeywords } from '@landq/forges';
import { firstParentsBetween, writeCommit } from '@landq/git';
import { findLandedLandings, getRequest, type RequestRow, updateRequest } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { type Doer, recordAction } from './activity';
import { misdirection } from './destination';
import { commitsOfBatch } from './landings';
import { fetchTip, readRemote } from './observe-target';
import { needsPull, openPullFor } from './open-pull';
import { hasForge } from './pulls';
import { submit, type Submitted } from './submit';

const refusal = (message: string): UserError => new UserError('wrong-state', message);

/** The target's commit just before and just after a request landed. Both are then in the clone. */
async function landedRange(
  repository: Repository,
  request: RequestRow,
): Promise<{ before: string; after: string }> {
  const { db, queue, clone } = repository;
  const id = requestId(queue, request.n);
  if (request.status !== 'landed')
    throw refusal(`${id} is ${request.status}, so there is nothing to revert.`);
  const [landing] = await findLandedLandings(db, queue, [landingOf(request.ending) ?? 0]);
  const range = landing && commitsOfBatch(landing, request.n);
  if (!range || range.before === range.after)
    throw refusal(`${id} was on the target already, so landq pushed nothing that it could revert.`);

  const seen = await readRemote(repository);
  if (misdirection(repository, request, seen.target))
    throw refusal(`${id} landed on another target than the queue has now.`);
  await fetchTip(repository, seen);
  const isOnTarget =
    (await clone.commitNamed(range.after)) !== undefined && (await clone.isAncestor(range.after, seen.tip));
  if (!isOnTarget)
    throw refusal(`${id} landed as ${shortSha(range.after)}, which is no longer on the target.`);
  return range;
}

/**
 * Submits a commit that undoes a landed request. It is written on top of what landed, and the queue then applies and
 * tests it like any other change. A revert that is still in flight is returned in place of a new one.
 */
export async function revert(
  repository: Repository,
  n: number,
  { priority, ...doer }: Doer & { priority?: number },
): Promise<Submitted> {
  const { db, queue, clone, remote, config } = repository;
  const id = requestId(queue, n);
  const request = await getRequest(db, queue, n);
  const earlier = request.revert === null ? undefined : await getRequest(db, queue, request.revert);
  if (earlier && !earlier.ending) return { request: earlier, created: false };
  if (earlier?.ending?.status === 'landed')
    throw refusal(`${id} has been reverted already, by ${requestId(queue, earlier.n)}.`);
  const { before, after } = await landedRange(repository, request);

  const [landed] = await firstParentsBetween(clone, before, after, 1);
  const title = `Revert "${withoutClosingKeywords(landed?.message.split('\n')[0] ?? id)}"`;
  const why = doer.reason?.trim() ? `\n\n${withoutClosingKeywords(doer.reason.trim())}` : '';
  const body = `This reverts ${id}, which landed as ${before}..${after}. ${doer.actor} asked for it.${why}`;
  // With a stored time, a call that is repeated writes the same commit to the same branch.
  const ident = {
    ...config.committer,
    date: `${Math.floor((earlier?.endedAt ?? request.endedAt ?? 0) / 1000)} +0000`,
  };
  const sha = await writeCommit(clone, {
    tree: await clone.treeOf(before),
    parents: [after],
    message: `${title}\n\n${body}`,
    author: ident,
    committer: ident,
  });
  const branch = `landq/${queue}/revert-of-${n}-${earlier?.n ?? 0}-${shortSha(sha)}`;
  const ref = `refs/heads/${branch}`;
  // Of two calls at once, one loses the race for the ref and finds it made.
  if ((await remote.push(ref, sha)).kind !== 'pushed' && (await remote.refs([ref])).get(ref) !== sha)
    throw new TransientFault(`the remote did not take the branch ${branch}`);

  const pull =
    hasForge(repository) && (await needsPull(repository))
      ? await openPullFor(repository, branch, title, body)
      : undefined;
  const submission = {
    changes: [pull ? `#${pull}` : branch],
    strategy: 'squash' as const,
    priority,
    idempotencyKey: `${id}/revert/${earlier?.n ?? 0}`,
  };
  return submit(repository, submission, doer.actor, {
    async onAccepted(locked, accepted) {
      accepted.revertOf = n;
      await updateRequest(locked.tx, accepted, { revertOf: n });
      await updateRequest(locked.tx, request, { revert: accepted.n });
      await recordAction(
        locked,
        'revert',
        doer,
        `submitted ${requestId(queue, accepted.n)} to revert ${id}`,
        n,
      );
    },
  });
}
