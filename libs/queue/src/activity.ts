import { type ActionKind, type ActionView, type HistoryEntry, isoTime, requestId } from '@landq/contracts';
import { type ActionRow, insertAction, type LockedQueue, type RequestRow } from '@landq/storage';

/** Who does something, and why. */
export interface Doer {
  actor: string;
  reason?: string;
}

/** These have events of other types already, or change nothing that a follower of the queue sees. */
const WITHOUT_EVENT: ActionKind[] = ['pause', 'resume', 'cancel', 'retry', 'redrive'];

/** Adds to the activity list. `summary` follows the actor's name, as in "paused the queue". */
export async function recordAction(
  { tx, queue, now, events }: LockedQueue,
  kind: ActionKind,
  { actor, reason: given }: Doer,
  summary: string,
  request?: number,
): Promise<void> {
  const reason = given?.trim() || undefined;
  await insertAction(tx, {
    queue,
    kind,
    actor,
    summary,
    reason: reason ?? null,
    request: request ?? null,
    createdAt: now,
  });
  if (WITHOUT_EVENT.includes(kind)) return;
  events.push({
    type: 'action',
    kind,
    actor,
    summary,
    reason,
    request: request ? requestId(queue, request) : undefined,
  });
}

export const actionView = ({
  id,
  queue,
  kind,
  actor,
  summary,
  reason,
  request,
  createdAt,
}: ActionRow): ActionView => ({
  id,
  kind,
  actor,
  at: isoTime(createdAt),
  summary,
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
  for (const { kind, actor, summary, reason, request, createdAt: time } of actions) {
    // A cancel is in the history already, as the request's ending.
    if (kind === 'cancel' || (request ?? n) !== n || time <= createdAt || time >= (endedAt ?? Infinity))
      continue;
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
