import { type HistoryEntry, requestId, requestMayMove, type RequestStatus } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { batches, type BatchRow, type LockedQueue, type RequestRow, requests } from '@landq/storage';

const MAX_HISTORY = 100;

export const IN_FLIGHT = "('accepted', 'speculating', 'landing')";

export async function requestsNumbered(
  sql: Sql,
  queue: string,
  numbers: readonly number[],
): Promise<RequestRow[]> {
  if (numbers.length === 0) return [];
  return requests.select(sql, 'WHERE queue = ? AND n IN (?) ORDER BY n', [queue, numbers]);
}

/** In the order asked for. */
export async function batchesNumbered(
  sql: Sql,
  queue: string,
  numbers: readonly number[],
): Promise<BatchRow[]> {
  if (numbers.length === 0) return [];
  const rows = await batches.select(sql, 'WHERE queue = ? AND n IN (?)', [queue, numbers]);
  const byNumber = new Map(rows.map((row) => [row.n, row]));
  return numbers.flatMap((n) => byNumber.get(n) ?? []);
}

/** Sets a request's status, with an entry in its history and an event. */
export async function moveRequest(
  locked: LockedQueue,
  request: RequestRow,
  status: RequestStatus,
  { note, actor, ...patch }: Pick<HistoryEntry, 'note' | 'actor'> & Partial<RequestRow> = {},
): Promise<void> {
  const id = requestId(locked.queue, request.n);
  if (!requestMayMove(request.status, status))
    throw new Error(`${id} cannot go from ${request.status} to ${status}`);

  const history = [...request.history, { at: new Date(locked.now).toISOString(), status, note, actor }];
  // The first entry stays, since it says who submitted it.
  history.splice(1, history.length - MAX_HISTORY);
  await requests.update(locked.tx, request, { ...patch, status, history });
  locked.events.push({ type: 'request', request: id, status, note });
}
