import { holdsSlot } from '../lists';
import type { Decisions, Snapshot } from '../snapshot';
import { TUNING } from './tuning';

export interface TryShare extends Pick<Decisions, 'cancel' | 'release' | 'startTries'> {
  /** How many slots the line may take now. */
  slotsForLine: number;
}

/**
 * Fits tries around the jobs that the line has chosen as if it had every slot. Their jobs are stopped, newest first, until
 * the line has the slots that it wants, and are started in those that are then spare. A stopped job starts again later.
 */
export function shareSlotsWithTries(
  { budget, jobs, tries = [], paused }: Snapshot,
  wantedByLine: number,
): TryShare {
  const ofTries = tries.flatMap((each) => each.jobs ?? []);
  const held = ofTries.filter(holdsSlot);
  const free = budget - jobs.filter(holdsSlot).length - held.length;
  const spare = free - wantedByLine;

  const running = held.filter(({ status }) => status === 'running').sort((a, b) => b.id - a.id);
  const toStop = Math.max(0, -spare - (held.length - running.length));
  const room = paused ? 0 : Math.min(spare, Math.ceil(budget * TUNING.triesShare) - held.length);
  const waiting = ofTries.filter(({ status }) => status === 'waiting');
  // A build whose candidate is being made will soon want a slot.
  const beingMade = tries.filter((each) => each.jobs?.length === 0).length;
  return {
    slotsForLine: Math.max(0, free),
    cancel: running.slice(0, toStop).map(({ id }) => id),
    release: waiting.slice(0, Math.max(0, room)).map(({ id }) => id),
    startTries: tries
      .flatMap((each) => (each.jobs ? [] : each.id))
      .slice(0, Math.max(0, room - waiting.length - beingMade)),
  };
}
