import { PauseKind, requestId } from '@landq/contracts';
import {
  type HoldRow,
  listActionsOn,
  listHoldsAfter,
  type LockedQueue,
  findRequests,
  recordAction,
  type RequestRow,
} from '@landq/storage';
import { holdsPriority } from './freezes';

/** The holds that forbid a landing. A red target or an outage only makes one unlikely. */
export const FORBIDDING_KINDS: HoldRow['kind'][] = [...PauseKind.options, 'freeze', 'weekly-freeze'];

const nameOf = ({ kind, owner, reason }: HoldRow): string =>
  kind in PauseKind.enum ? `the pause by ${owner}` : `the freeze${reason ? ` "${reason}"` : ''}`;

async function recordPass(locked: LockedQueue, request: RequestRow, hold: HoldRow): Promise<void> {
  const { n, priority, history } = request;
  const id = requestId(locked.queue, n);
  const submitter = { actor: history[0]?.actor ?? 'unknown' };
  if (holdsPriority(hold, priority))
    return recordAction(
      locked,
      'pass',
      submitter,
      `landed ${id} during ${nameOf(hold)}, since its push had begun`,
      n,
    );

  // The one who passed the freeze is the one who raised the priority above it.
  const bump = (await listActionsOn(locked.tx, request, 'bump')).findLast(
    ({ formerPriority }) => formerPriority !== null && holdsPriority(hold, formerPriority),
  );
  const doer = bump ? { actor: bump.actor, reason: bump.reason ?? undefined } : submitter;
  await recordAction(locked, 'pass', doer, `passed ${nameOf(hold)} with ${id}, at priority ${priority}`, n);
}

/** Records each hold that was in force while these requests were pushed. Every way of landing comes through here. */
export async function recordPasses(locked: LockedQueue, pushed: number[]): Promise<void> {
  const { tx, queue, now } = locked;
  const requests = await findRequests(tx, queue, pushed);
  const beganAt = ({ history }: RequestRow): number =>
    Date.parse(history.findLast(({ status }) => status === 'landing')?.at ?? '') || now;
  const holds = (await listHoldsAfter(tx, queue, Math.max(...requests.map(beganAt)))).filter(
    ({ kind, startsAt, liftedAt }) => FORBIDDING_KINDS.includes(kind) && (startsAt ?? 0) <= (liftedAt ?? now),
  );
  for (const request of requests) for (const hold of holds) await recordPass(locked, request, hold);
}
