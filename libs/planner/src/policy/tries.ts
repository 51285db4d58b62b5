import type { Decisions, Snapshot } from '../snapshot';
import { TUNING } from './tuning';

type Slots = Pick<Decisions, 'start' | 'cancel' | 'startTries'>;

/**
 * Fits tries around the builds that the line has chosen as if it had every slot. Tries are stopped, newest first, until
 * the line has the slots that it wants, and are started in those that are then spare. A stopped try starts again later.
 */
export function shareSlotsWithTries(
  { budget, builds, tries = [], paused }: Snapshot,
  { start, cancel }: Omit<Slots, 'startTries'>,
): Slots {
  const held = tries.flatMap(({ build }) => build ?? []);
  const ofLine = builds.filter(({ status }) => status === 'running' || status === 'stopping');
  const free = budget - ofLine.length - held.length;
  const spare = free - start.length;

  const running = held.filter(({ status }) => status === 'running').sort((a, b) => b.id - a.id);
  const toStop = Math.max(0, -spare - (held.length - running.length));
  const room = paused ? 0 : Math.min(spare, Math.ceil(budget * TUNING.triesShare) - held.length);
  return {
    start: start.slice(0, Math.max(0, free)),
    cancel: [...cancel, ...running.slice(0, toStop).map(({ id }) => id)],
    startTries: tries.flatMap(({ id, build }) => (build ? [] : id)).slice(0, Math.max(0, room)),
  };
}
