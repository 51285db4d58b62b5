import { type ActionView, type HistoryEntry, isoTime, requestId } from '@landq/contracts';
import type { ActionRow, RequestRow } from '@landq/storage';

export const actionView = ({
  id,
  queue,
  kind,
  actor,
  summary,
  outcome,
  reason,
  request,
  createdAt,
}: ActionRow): ActionView => ({
  id,
  kind,
  actor,
  at: isoTime(createdAt),
  summary,
  outcome,
  reason,
  request: request === null ? null : requestId(queue, request),
});

/**
 * A request's history, with the actions that touched it while it was in flight. They are added on reading, since
 * storing them would make a pause rewrite every request.
 */
export function historyWith(
  { n, history, createdAt, endedAt }: RequestRow,
  actions: ActionRow[],
): HistoryEntry[] {
  const merged = [...history];
  for (const { kind, actor, summary, outcome, reason, request, createdAt: time } of actions) {
    // A cancel that took effect is in the history already, as the request's ending.
    if (kind === 'cancel' && outcome === 'done') continue;
    if ((request ?? n) !== n || time <= createdAt || time >= (endedAt ?? Infinity)) continue;
    const at = isoTime(time);
    const previous = merged.findLast((entry) => entry.at <= at);
    if (!previous) continue;
    const note = `${actor} ${summary}${reason ? `: ${reason}` : ''}`;
    merged.splice(merged.indexOf(previous) + 1, 0, {
      at,
      status: previous.status,
      note,
      actor,
      action: kind,
    });
  }
  return merged;
}
