import { Destination } from '@landq/contracts';
import { encoderOf, flag, json, mustExist, type Sql, type TableOf, type Tx } from '@landq/database';
import { NO_SCOPES } from '@landq/planner';
import { z } from 'zod';
import { query, readOne } from '../query';

const Columns = z.object({
  name: z.string(),
  paused: flag,
  pauseReason: z.string().nullable(),
  /** The remote's default branch. It is stored so that replicas agree when the config names no target. */
  defaultBranch: z.string().nullable(),
  /** The repository and branch that `tip` was read from. */
  destination: json(Destination).nullable(),
  /** The target's commit as last seen. */
  tip: z.string().nullable(),
  /** The number of the move that took the target to `tip`. */
  version: z.number(),
  /** The scopes in which `tip` is known to pass. */
  green: json(z.object({ allBut: z.boolean(), scopes: z.array(z.string()).readonly() })),
  configHash: z.string().nullable(),
  /** The hash of the build settings that `green` holds for. */
  settings: z.string().nullable(),
  openLanding: z.number().nullable(),
  inFlight: z.number(),
  /** How many builds in a row have ended with no verdict, and what happened to the last. */
  noVerdicts: z.number(),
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
  lastLanding: z.number(),
  lastTry: z.number(),
  lastEvent: z.number(),
  /** A counter for the intent IDs of causes that can recur, such as a resume. */
  lastOccasion: z.number(),
  /** When a request last ended, a build last gave a result, or an empty queue got a request. */
  progressAt: z.number(),
});
export type QueueRow = z.output<typeof Columns>;

type Counters =
  'version' | 'inFlight' | 'noVerdicts' | Extract<keyof QueueRow, `last${string}` | `${string}Count`>;
declare module '../query' {
  interface Tables {
    queues: TableOf<typeof Columns, 'paused' | Counters>;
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
