import { landingOf, requestId, shortSha, type Submission, UserError } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { withoutClosingKeywords } from '@landq/forges';
import { firstParentsBetween, writeCommit } from '@landq/git';
import { commitsOfBatch, fetchTip, hasForge, misdirection, readRemote } from '@landq/queue';
import {
  type Doer,
  findLandedLandings,
  findLatestRevert,
  getRequest,
  recordAction,
  updateRequest,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { needsPull, openPullFor } from './open-pull';
import type { Purpose } from './pin-pull';
import { submit, type Submitted } from './submit';

/** What to undo: all that a request landed, or else one commit that was pushed directly. */
export type Undone = { request: number } | { request: null; sha: string };

export interface RevertOptions extends Doer, Pick<Submission, 'priority' | 'metadata'> {
  /** With `revert`, the forge's rules do not apply, so it opens no pull request. */
  purpose?: Purpose;
}

/** The target's commit just before and just after what is undone. */
interface Range {
  name: string;
  before: string;
  after: string;
}

const refusal = (message: string): UserError => new UserError('wrong-state', message);

async function rangeOfRequest(queueContext: QueueContext, n: number, target: string): Promise<Range> {
  const { db, queue } = queueContext;
  const name = requestId(queue, n);
  const request = await getRequest(db, queue, n);
  if (request.status !== 'landed')
    throw refusal(`${name} is ${request.status}, so there is nothing to revert.`);
  const [landing] = await findLandedLandings(db, queue, [landingOf(request.ending) ?? 0]);
  const range = landing && commitsOfBatch(landing, n);
  if (!range || range.before === range.after)
    throw refusal(`${name} was on the target already, so landq pushed nothing that it could revert.`);
  if (misdirection(queueContext, request, target))
    throw refusal(`${name} landed on another target than the queue has now.`);
  return { name, ...range };
}

/**
 * Pushes a commit that undoes the range, written on top of it, and returns the change that names it. Its date is a
 * stored one, so a call that is repeated writes the same commit to the same branch.
 */
async function pushRevert(
  queueContext: QueueContext,
  { name, before, after }: Range,
  earlier: number,
  { actor, reason, purpose }: RevertOptions,
): Promise<string> {
  const { queue, clone, remote, config } = queueContext;
  const [undone] = await firstParentsBetween(clone, before, after, 1);
  if (!undone) throw new Error(`there is no commit between ${before} and ${after}`);
  const title = `Revert "${withoutClosingKeywords(undone.message.split('\n')[0] ?? name)}"`;
  const why = reason?.trim() ? `\n\n${withoutClosingKeywords(reason.trim())}` : '';
  const body = `This reverts ${name}, which landed as ${before}..${after}. ${actor} asked for it.${why}`;
  const ident = { ...config.committer, date: undone.committer.date };
  const sha = await writeCommit(clone, {
    tree: await clone.treeOf(before),
    parents: [after],
    message: `${title}\n\n${body}`,
    author: ident,
    committer: ident,
  });
  const branch = `landq/${queue}/revert-${shortSha(sha)}-${earlier}`;
  const ref = `refs/heads/${branch}`;
  // Of two calls at once, one loses the race for the ref and finds it made.
  if ((await remote.push(ref, sha)).kind !== 'pushed' && (await remote.refs([ref])).get(ref) !== sha)
    throw new TransientFault(`the remote did not take the branch ${branch}`);

  if (purpose === 'revert' || !hasForge(queueContext) || !(await needsPull(queueContext))) return branch;
  return `#${await openPullFor(queueContext, branch, title, body)}`;
}

/**
 * Submits a revert, which the queue then applies and tests like any other change. A revert that is still in flight is
 * returned in place of a new one, whoever asked for it.
 */
export async function revert(
  queueContext: QueueContext,
  undone: Undone,
  options: RevertOptions,
): Promise<Submitted> {
  const { db, queue, clone } = queueContext;
  const seen = await readRemote(queueContext);
  const range =
    undone.request === null
      ? { name: shortSha(undone.sha), before: `${undone.sha}~`, after: undone.sha }
      : await rangeOfRequest(queueContext, undone.request, seen.target);
  const { name, after } = range;
  const earlier = await findLatestRevert(db, queue, after);
  if (earlier && !earlier.ending) return { request: earlier, created: false };
  if (earlier?.ending?.status === 'landed')
    throw refusal(`${name} has been reverted already, by ${requestId(queue, earlier.n)}.`);
  await fetchTip(queueContext, seen);
  if (!(await clone.commitNamed(after)) || !(await clone.isAncestor(after, seen.tip)))
    throw refusal(`${name} landed as ${shortSha(after)}, which is no longer on the target.`);

  const { actor, priority, metadata, purpose } = options;
  const submission = {
    changes: [await pushRevert(queueContext, range, earlier?.n ?? 0, options)],
    strategy: 'squash' as const,
    priority,
    metadata,
    idempotencyKey: `${after}/revert/${earlier?.n ?? 0}`,
  };
  return submit(queueContext, submission, actor, {
    purpose,
    async onAccepted(locked, accepted) {
      const links = { undoes: after, revertOf: undone.request };
      await updateRequest(locked.tx, Object.assign(accepted, links), links);
      // Each revert has a branch of its own, so nothing else ties this one to the last.
      if (earlier) await updateRequest(locked.tx, earlier, { awaitsOwner: false });
      if (undone.request !== null)
        await updateRequest(locked.tx, { queue, n: undone.request }, { revert: accepted.n });
      const summary = `submitted ${requestId(queue, accepted.n)} to revert ${name}`;
      await recordAction(locked, 'revert', options, summary, undone.request ?? accepted.n);
    },
  });
}
