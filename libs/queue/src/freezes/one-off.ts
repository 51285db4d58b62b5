import { isoTime, LIMITS, type NewFreeze, replan, UserError } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import type { LockedQueue, OneOffFreeze } from '@landq/storage';
import { type Doer, recordAction } from '../activity';
import { describeEnd } from './schedule';

const unended = ({ state, now }: LockedQueue): OneOffFreeze[] =>
  (state.freezes ?? []).filter(({ until }) => until === null || until > now);

async function storeFreezes({ tx, queue, state }: LockedQueue, freezes: OneOffFreeze[]): Promise<void> {
  state.freezes = freezes;
  await publish(tx, replan, { queue, cause: ['freezes', ++state.lastOccasion] });
}

export async function addFreeze(
  locked: LockedQueue,
  wanted: NewFreeze,
  actor: string,
): Promise<OneOffFreeze> {
  const { queue, state, now } = locked;
  const { reason, allowPriority = null } = wanted;
  const from = Math.max(now, wanted.from ? Date.parse(wanted.from) : 0);
  const until = wanted.until ? Date.parse(wanted.until) : null;
  if (until !== null && until <= from)
    throw new UserError('invalid', `until: must be ${from > now ? 'after "from"' : 'in the future'}`);
  const others = unended(locked);
  if (others.length >= LIMITS.freezes)
    throw new UserError('wrong-state', `${queue} is at its limit of ${LIMITS.freezes} freezes.`);

  const freeze = { id: ++state.lastFreeze, reason, actor, from, until, allowPriority };
  await storeFreezes(locked, [...others, freeze]);
  const start = from > now ? ` from ${isoTime(from)}` : '';
  const exception = allowPriority === null ? '' : ` below priority ${allowPriority}`;
  await recordAction(
    locked,
    'freeze',
    { actor, reason },
    `froze the queue${exception}${start} ${describeEnd(freeze)}`,
  );
  return freeze;
}

export async function liftFreeze(locked: LockedQueue, id: number, doer: Doer): Promise<OneOffFreeze> {
  const freezes = unended(locked);
  const freeze = freezes.find((known) => known.id === id);
  if (!freeze) throw new UserError('not-found', `${locked.queue} has no freeze ${id}. It may have ended.`);
  await storeFreezes(
    locked,
    freezes.filter((other) => other !== freeze),
  );
  await recordAction(locked, 'unfreeze', doer, `lifted the freeze "${freeze.reason}"`);
  return freeze;
}
