import { isoTime, LIMITS, type NewFreeze, replan, UserError } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { describeEnd, type Freeze } from '@landq/queue';
import {
  type Doer,
  type HoldRow,
  insertHold,
  liftHolds,
  listOpenHolds,
  type LockedQueue,
  recordAction,
} from '@landq/storage';

const listFreezes = async ({ tx, queue, now }: LockedQueue): Promise<HoldRow[]> =>
  (await listOpenHolds(tx, queue, now)).filter(({ kind }) => kind === 'freeze');

async function planAgain({ tx, queue, state }: LockedQueue): Promise<void> {
  await publish(tx, replan, { queue, cause: ['freezes', ++state.lastOccasion] });
}

export async function addFreeze(locked: LockedQueue, wanted: NewFreeze, actor: string): Promise<Freeze> {
  const { tx, queue, state, now } = locked;
  const { reason, allowPriority = null } = wanted;
  const startsAt = wanted.from && Date.parse(wanted.from) > now ? Date.parse(wanted.from) : null;
  const endsAt = wanted.until ? Date.parse(wanted.until) : null;
  if (endsAt !== null && endsAt <= (startsAt ?? now))
    throw new UserError('invalid', `until: must be ${startsAt ? 'after "from"' : 'in the future'}`);
  if ((await listFreezes(locked)).length >= LIMITS.freezes)
    throw new UserError('wrong-state', `${queue} is at its limit of ${LIMITS.freezes} freezes.`);

  const freeze = {
    n: ++state.lastFreeze,
    owner: actor,
    reason,
    allowPriority,
    createdAt: now,
    startsAt,
    endsAt,
  };
  await insertHold(tx, { ...freeze, queue, kind: 'freeze' });
  await planAgain(locked);
  const start = startsAt ? ` from ${isoTime(startsAt)}` : '';
  const exception = allowPriority === null ? '' : ` below priority ${allowPriority}`;
  const summary = `froze the queue${exception}${start} ${describeEnd(freeze)}`;
  await recordAction(locked, 'freeze', { actor, reason }, summary);
  return freeze;
}

export async function liftFreeze(locked: LockedQueue, n: number, doer: Doer): Promise<Freeze> {
  const freeze = (await listFreezes(locked)).find((known) => known.n === n);
  if (!freeze) throw new UserError('not-found', `${locked.queue} has no freeze ${n}. It may have ended.`);
  await liftHolds(locked.tx, [freeze], locked.now);
  await planAgain(locked);
  await recordAction(locked, 'unfreeze', doer, `lifted the freeze "${freeze.reason}"`);
  return freeze;
}
