import { type HistoryEntry, isoTime, requestId, requestMayMove, type RequestStatus } from '@landq/contracts';
import {
  type EndedRequest,
  hasEnded,
  indexRowsOf,
  insertRequestTerms,
  type LockedQueue,
  type RequestRow,
  settleCancels,
  updateRequest,
} from '@landq/storage';
import { resultOfCancel } from './cancel-record';
import { leavesOwnerWork } from './needs-owner';
import { timingOf } from './timing/timing';

const MAX_HISTORY = 100;

type Details = Pick<HistoryEntry, 'note' | 'actor'>;

function recordStatus(
  locked: LockedQueue,
  request: RequestRow,
  status: RequestStatus,
  { note, actor }: Details,
): HistoryEntry[] {
  const id = requestId(locked.queue, request.n);
  if (!requestMayMove(request.status, status)) {
    throw new Error(`${id} cannot go from ${request.status} to ${status}`);
  }
  locked.events.push({ type: 'request', request: id, status, note });

  const history = [...request.history, { at: isoTime(locked.now), status, note, actor }];
  // The oldest entries are dropped, except the first, which says who submitted the request.
  history.splice(1, history.length - MAX_HISTORY);
  return history;
}

/** Changes the status of a request in flight, with an entry in its history and an event. */
export async function moveRequest(
  locked: LockedQueue,
  request: RequestRow,
  status: 'speculating' | 'landing',
  {
    note,
    ...changes
  }: Pick<Details, 'note'> & Partial<Pick<RequestRow, 'scopes' | 'scopeNote' | 'authors'>> = {},
): Promise<void> {
  const history = recordStatus(locked, request, status, { note });
  await updateRequest(locked.tx, request, { ...changes, status, history });
}

/** Makes a request's ending its final status. Returns nothing if it has no ending, or if that was done before. */
export async function finishRequest(
  locked: LockedQueue,
  request: RequestRow,
): Promise<EndedRequest | undefined> {
  const { ending } = request;
  if (!ending || hasEnded(request)) return undefined;
  const { status, reason } = ending;
  const actor = ending.status === 'landed' ? undefined : ending.actor;
  const history = recordStatus(locked, request, status, { note: reason.message.split('\n')[0], actor });

  const timing = await timingOf(locked.tx, request, locked.now);
  const awaitsOwner = await leavesOwnerWork(locked.tx, request);
  const changes = { status, history, timing, awaitsOwner, endedAt: locked.now };
  const ended = { ...request, ...changes, ending };
  await updateRequest(locked.tx, request, changes);
  await insertRequestTerms(locked.tx, indexRowsOf(ended));
  if (request.deferredEnding) await settleCancels(locked.tx, request, resultOfCancel(request, ending));
  locked.state.inFlight--;
  locked.state[`${status}Count`]++;
  locked.state.progressAt = locked.now;
  return ended;
}
