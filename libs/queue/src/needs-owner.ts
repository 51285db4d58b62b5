import { requestId, UserError } from '@landq/contracts';
import type { Sql } from '@landq/database';
import {
  type Doer,
  findAwaitingOwnerByTerms,
  findRequestsWithChanges,
  getRequest,
  hasEnded,
  listChangesAwaitingOwner,
  type LockedQueue,
  pullTerm,
  recordAction,
  type RequestRow,
  stopAwaitingOwner,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { fullRefsOf } from './stale';

// A request that is rejected or ends in an error needs its owner until it is followed up or given up.

export const needsOwner = (request: RequestRow): boolean =>
  hasEnded(request) ? request.awaitsOwner : request.holdNeedsPerson;

/** Whether a request that is ending will need its owner. It will not if a later request has replaced it. */
export async function leavesOwnerWork(db: Sql, { queue, n, ending, changes }: RequestRow): Promise<boolean> {
  if (ending?.status !== 'rejected' && ending?.status !== 'error') return false;
  return (await findRequestsWithChanges(db, queue, changes)).every((other) => other <= n);
}

/** A new request follows up the earlier ones for its refs and commits, whoever submits it. */
export async function noteFollowUp(db: Sql, { queue, changes }: RequestRow): Promise<void> {
  await stopAwaitingOwner(
    db,
    queue,
    await findRequestsWithChanges(db, queue, changes, 'awaiting their owner'),
  );
}

/** Closing a pull request gives up its requests. They are found by the search index, which is kept for good. */
export async function noteClosedPulls({ db, queue }: QueueContext, pulls: number[]): Promise<void> {
  await stopAwaitingOwner(db, queue, await findAwaitingOwnerByTerms(db, queue, pulls.map(pullTerm)));
}

/** Deleting a branch gives up its requests. A revert is an exception, since landq deletes that branch itself. */
export async function noteDeletedBranches({ db, queue, remote }: QueueContext): Promise<void> {
  const isTheirs = (ref: string): boolean =>
    ref.startsWith('refs/heads/') && !ref.startsWith(`refs/heads/landq/${queue}/`);
  const awaiting = (await listChangesAwaitingOwner(db, queue)).flatMap(({ n, changes }) =>
    fullRefsOf(changes)
      .filter(isTheirs)
      .map((ref) => ({ n, ref })),
  );
  if (awaiting.length === 0) return;
  const refs = await remote.refs(awaiting.map(({ ref }) => ref));
  await stopAwaitingOwner(
    db,
    queue,
    awaiting.filter(({ ref }) => !refs.has(ref)).map(({ n }) => n),
  );
}

export async function dismissRequest(locked: LockedQueue, n: number, doer: Doer): Promise<void> {
  const { tx, queue } = locked;
  const { status, awaitsOwner } = await getRequest(tx, queue, n);
  const id = requestId(queue, n);
  if (status !== 'rejected' && status !== 'error')
    throw new UserError('wrong-state', `${id} is ${status}, so there is nothing to dismiss.`);
  if (!awaitsOwner) return;
  await stopAwaitingOwner(tx, queue, [n]);
  await recordAction(locked, 'dismiss', doer, `dismissed ${id}, so it needs nobody`, n);
}
