import { type Database, mustExist } from '@landq/database';
import { sharedRead } from '@landq/platform-consume';
import { listQueuePulses, type QueuePulse } from '@landq/storage';
import type { Repository } from './repository';

const MAX_AGE_MS = 400;

const reads = new WeakMap<Database, () => Promise<Map<string, QueuePulse>>>();

/** Whether a queue has anything going on, as of a moment ago. All of a process's timers share one read of this. */
export async function pulseOf({ db, queue }: Pick<Repository, 'db' | 'queue'>): Promise<QueuePulse> {
  const read =
    reads.get(db) ??
    sharedRead(
      MAX_AGE_MS,
      async () => new Map((await listQueuePulses(db)).map((pulse) => [pulse.name, pulse])),
    );
  reads.set(db, read);
  // A queue that a reload has just added is not in the shared read yet.
  return (
    (await read()).get(queue) ??
    mustExist(
      (await listQueuePulses(db)).find(({ name }) => name === queue),
      'queues',
      queue,
    )
  );
}
