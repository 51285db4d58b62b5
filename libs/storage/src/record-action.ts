import { type ActionKind, requestId } from '@landq/contracts';
import type { LockedQueue } from './queue-lock';
import { type ActionRow, insertAction } from './tables/actions';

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
  { outcome = 'done', formerPriority = null }: Partial<Pick<ActionRow, 'outcome' | 'formerPriority'>> = {},
): Promise<void> {
  const reason = given?.trim() || undefined;
  await insertAction(tx, {
    queue,
    kind,
    actor,
    summary,
    outcome,
    formerPriority,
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
