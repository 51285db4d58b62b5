import { isFailure } from '@landq/contracts';
import { type BuildRow, insertStandstill, type LockedQueue, type Standstill } from '@landq/storage';
import { isBare } from '../ci-health';
import type { Freeze } from '../freezes/schedule';

type Cause = Omit<Standstill, 'since'>;

const keyOf = ({ cause, allowPriority, scopes }: Cause): string =>
  JSON.stringify([cause, allowPriority, scopes]);

async function replaceStandstills({ tx, queue, state, now }: LockedQueue, present: Cause[]): Promise<void> {
  const before = state.standstills ?? [];
  const begun = new Map(present.map((cause) => [keyOf(cause), { ...cause, since: now }]));
  const continuing = before.filter((standstill) => begun.delete(keyOf(standstill)));
  if (begun.size === 0 && continuing.length === before.length) return;
  for (const standstill of before)
    if (!continuing.includes(standstill)) await insertStandstill(tx, queue, standstill, now);
  state.standstills = [...continuing, ...begun.values()];
}

/** A pause causes no plan, so it is noted at once. */
export const notePause = (locked: LockedQueue): Promise<void> =>
  replaceStandstills(locked, [...(locked.state.standstills ?? []), { cause: 'pause' }]);

/** Notes which standstills have begun or ended. Every other change to them causes a plan, which calls this. */
export function noteStandstills(
  locked: LockedQueue,
  freezes: Freeze[],
  liveBuilds: BuildRow[],
): Promise<void> {
  const present: Cause[] = freezes.map(({ allowPriority }) => ({
    cause: 'freeze',
    allowPriority: allowPriority ?? undefined,
  }));
  if (locked.state.paused) present.push({ cause: 'pause' });
  if (locked.state.noVerdicts > 0) present.push({ cause: 'outage' });
  for (const build of liveBuilds)
    if (isBare(build) && isFailure(build.status)) present.push({ cause: 'red-target', scopes: build.covers });
  return replaceStandstills(locked, present);
}
