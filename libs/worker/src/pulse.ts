import { type Database, mustExist } from '@landq/database';
import { listQueuePulses, type QueuePulse } from '@landq/storage';
import type { QueueContext } from './queue-context';

const MAX_AGE_MS = 400;
/** While no queue has anything going on, only a new event changes that, and it is announced. */
const MAX_IDLE_AGE_MS = 1_900;

interface Read {
  expiresAt: number;
  pulses: Promise<Map<string, QueuePulse>>;
}

const reads = new WeakMap<Database, Read>();

const isIdle = ({ inFlight, hasJobsInSlots, hasBranches }: QueuePulse): boolean =>
  inFlight === 0 && !hasJobsInSlots && !hasBranches;

function readPulses(db: Database): Read['pulses'] {
  const now = performance.now();
  const last = reads.get(db);
  if (last && now <= last.expiresAt) return last.pulses;
  const read: Read = {
    expiresAt: now + MAX_AGE_MS,
    pulses: listQueuePulses(db).then((pulses) => {
      if (pulses.every(isIdle)) read.expiresAt = now + MAX_IDLE_AGE_MS;
      return new Map(pulses.map((pulse) => [pulse.name, pulse]));
    }),
  };
  reads.set(db, read);
  return read.pulses;
}

/** Makes the next timer read the pulses again. */
export const forgetPulses = (db: Database): void => void reads.delete(db);

/** Whether a queue has anything going on, as of a moment ago. All of a process's timers share one read of this. */
export async function pulseOf({ db, queue }: Pick<QueueContext, 'db' | 'queue'>): Promise<QueuePulse> {
  // A queue that a reload has just added is not in the shared read yet.
  return (
    (await readPulses(db)).get(queue) ??
    mustExist(
      (await listQueuePulses(db)).find(({ name }) => name === queue),
      'queues',
      queue,
    )
  );
}

/** How many queues have a request in flight, as of a moment ago. */
export const countBusyQueues = async (db: Database): Promise<number> =>
  [...(await readPulses(db)).values()].filter(({ inFlight }) => inFlight > 0).length;
