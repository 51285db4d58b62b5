import { Destination, SLOT_STATUSES } from '@landq/contracts';
import {
  encoderOf,
  flag,
  forceIndex,
  json,
  mustExist,
  serverNow,
  type Sql,
  type TableOf,
  type Tx,
} from '@landq/database';
import { NO_SCOPES } from '@landq/planner';
import { z } from 'zod';
import { query, readAll, readOne } from '../query';

const Columns = z.object({
  name: z.string(),
  /** The remote's default branch. It is stored so that replicas agree when the config names no target. */
  defaultBranch: z.string().nullable(),
  /** The repository and branch that `tip` was read from. Both are null until the first read. */
  destination: json(Destination).nullable(),
  /** The target's commit as last seen. */
  tip: z.string().nullable(),
  /** The number of the move that took the target to `tip`. */
  version: z.number(),
  /** The scopes in which `tip` is known to pass. With `jobs`, it holds their keys. */
  green: json(z.object({ allBut: z.boolean(), scopes: z.array(z.string()).readonly() })),
  configHash: z.string().nullable(),
  /** The hash of the build settings that `green` holds for. */
  settings: z.string().nullable(),
  openLanding: z.number().nullable(),
  inFlight: z.number(),
  /** What happened to the last build, if CI gave no verdict on it. */
  noVerdictNote: z.string().nullable(),
  /** When CI last passed a build. */
  passedAt: z.number().nullable(),
  /** When the planner wants to plan again, if nothing else happens. */
  replanAt: z.number().nullable(),
  /** How many requests have ended with each final status. */
  landedCount: z.number(),
  rejectedCount: z.number(),
  cancelledCount: z.number(),
  errorCount: z.number(),
  lastRequest: z.number(),
  lastBuild: z.number(),
  lastValidation: z.number(),
  lastJob: z.number(),
  lastLanding: z.number(),
  lastTry: z.number(),
  lastFreeze: z.number(),
  lastEvent: z.number(),
  /** A counter for the intent IDs of causes that can recur, such as a resume. */
  lastOccasion: z.number(),
  /** When a request last ended, a build last gave a result, or an empty queue got a request. */
  progressAt: z.number(),
});
export type QueueRow = z.output<typeof Columns>;

type Counters = 'version' | 'inFlight' | Extract<keyof QueueRow, `last${string}` | `${string}Count`>;
declare module '../query' {
  interface Tables {
    queues: TableOf<typeof Columns, Counters>;
  }
}

const encode = encoderOf(Columns);
const select = (db: Sql, name: string) => query(db).selectFrom('queues').selectAll().where('name', '=', name);

/** Adds a row for each queue that has none. */
export async function createQueues(db: Sql, names: string[]): Promise<void> {
  await query(db)
    .insertInto('queues')
    .values(names.map((name) => encode({ name, green: NO_SCOPES, progressAt: Date.now() })))
    .onDuplicateKeyUpdate((eb) => ({ name: eb.ref('name') }))
    .execute();
}

export const getQueue = async (db: Sql, name: string): Promise<QueueRow> =>
  mustExist(await readOne(Columns, select(db, name)), 'queues', name);

export const lockQueueRow = (tx: Tx, name: string): Promise<QueueRow | undefined> =>
  readOne(Columns, select(tx, name).forUpdate());

export async function updateQueue(tx: Tx, name: string, changes: Partial<QueueRow>): Promise<void> {
  await query(tx).updateTable('queues').set(encode(changes)).where('name', '=', name).execute();
}

export const listQueueNames = async (db: Sql): Promise<string[]> =>
  (await query(db).selectFrom('queues').select('name').execute()).map(({ name }) => name);

const Pulse = Columns.pick({
  name: true,
  tip: true,
  inFlight: true,
  progressAt: true,
  lastEvent: true,
  replanAt: true,
}).extend({
  /** A job holds a slot, and no worker is known to be running it: it is on outside CI, or its lease has lapsed. */
  hasJobsToWatch: flag,
  /** A job holds a slot. */
  hasJobsInSlots: flag,
  /** A job's branch may still be on the remote. */
  hasBranches: flag,
});
export type QueuePulse = z.output<typeof Pulse>;

/** What timers need to know to skip an idle queue, for all queues in one statement. */
export const listQueuePulses = (db: Sql): Promise<QueuePulse[]> =>
  readAll(
    Pulse,
    query(db)
      .selectFrom('queues')
      .select(['name', 'tip', 'inFlight', 'progressAt', 'lastEvent', 'replanAt'])
      .select((eb) => {
        // With a limit MySQL looks each queue up in the index, where for EXISTS it may read the whole index.
        const hasJob = (index: string) =>
          eb
            .selectFrom(forceIndex('jobs', index))
            .select(eb.lit(1).as('found'))
            .whereRef('queue', '=', 'queues.name')
            .limit(1);
        return [
          hasJob('by_status').where('status', 'in', SLOT_STATUSES).as('hasJobsInSlots'),
          hasJob('by_status')
            .where('status', 'in', SLOT_STATUSES)
            .where((job) => job('leaseUntil', 'is', null).or('leaseUntil', '<', serverNow))
            .as('hasJobsToWatch'),
          hasJob('with_ref').where('refOnRemote', '=', true).as('hasBranches'),
        ];
      }),
  );
