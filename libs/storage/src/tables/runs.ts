import { SLOT_STATUSES } from '@landq/contracts';
import { flag, forceIndex, json, serverNow, serverNowPlus, type Sql, type Tx } from '@landq/database';
import { z } from 'zod';
import { type Key, query, readAll } from '../query';

/** The columns that `builds` and `validations` share. A row of either is a run: CI on one commit. */
export const RunColumns = z.object({
  queue: z.string(),
  n: z.number(),
  /** The commit that CI tests, and the commit that it may compare it with. */
  headSha: z.string().nullable(),
  baseSha: z.string().nullable(),
  /** How many repeats of each cause led to this run. */
  repeats: json(z.partialRecord(z.enum(['retry', 'flake', 'no-verdict']), z.number())),
  /** The hash of the settings that it ran under. */
  settings: z.string().nullable(),
  detail: z.string().nullable(),
  url: z.string().nullable(),
  /** The branch that holds `headSha`, if CI needs one. */
  ref: z.string().nullable(),
  /** That branch may still be on the remote. */
  refOnRemote: flag,
  /** The host and process ID of the worker that holds the lease. */
  owner: z.string().nullable(),
  /** Set while a worker runs it. The time is by MySQL's clock. */
  leaseUntil: z.number().nullable(),
  /** Set for a run on another system's CI: when landq stops waiting for the result. */
  deadline: z.number().nullable(),
  createdAt: z.number(),
  startedAt: z.number().nullable(),
  endedAt: z.number().nullable(),
});
export type RunValues = z.output<typeof RunColumns>;

export type RunKind = 'build' | 'validation';

export interface RunKey extends Key {
  kind: RunKind;
}

const TABLES = { build: 'builds', validation: 'validations' } as const;

const Started = RunColumns.extend({
  status: z.enum(['running', 'stopping']),
  headSha: z.string(),
  leaseLapsed: flag,
});
/** A run that has been handed to CI and has not ended. */
export type StartedRun = z.output<typeof Started>;

const select = (db: Sql, { kind, queue, n }: RunKey) =>
  query(db)
    .selectFrom(TABLES[kind])
    .where((eb) => eb.and({ queue, n }));

const update = (db: Sql, kind: RunKind, queue: string) =>
  query(db).updateTable(TABLES[kind]).where('queue', '=', queue);

export const listStartedRuns = (
  db: Sql,
  kind: RunKind,
  queue: string,
  statuses: StartedRun['status'][],
): Promise<StartedRun[]> =>
  readAll(
    Started,
    query(db)
      .selectFrom(forceIndex(TABLES[kind], 'by_status'))
      .select([...RunColumns.keyof().options, 'status'])
      .select((eb) => eb('leaseUntil', '<', serverNow).as('leaseLapsed'))
      .where('queue', '=', queue)
      .where('status', 'in', statuses)
      .orderBy('n'),
  );

export async function countSlotsInUse(db: Sql, kind: RunKind, queue: string): Promise<number> {
  const { count } = await query(db)
    .selectFrom(forceIndex(TABLES[kind], 'by_status'))
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('queue', '=', queue)
    .where('status', 'in', SLOT_STATUSES)
    .executeTakeFirstOrThrow();
  return count;
}

/** Returns nothing if the run's number now belongs to a run that was created at another time, as after a restore. */
export async function statusOfRun(db: Sql, run: RunKey, createdAt: number): Promise<string | undefined> {
  return (await select(db, run).select('status').where('createdAt', '=', createdAt).executeTakeFirst())
    ?.status;
}

export async function updateRun(
  db: Sql,
  { kind, queue, n }: RunKey,
  changes: Partial<Pick<RunValues, 'url' | 'refOnRemote'>>,
): Promise<void> {
  await update(db, kind, queue).set(changes).where('n', '=', n).execute();
}

export async function markRunStopping(db: Sql, { kind, queue, n }: RunKey): Promise<void> {
  await update(db, kind, queue).set({ status: 'stopping' }).where('n', '=', n).execute();
}

/** It changes nothing once the run has ended, or if its number now belongs to another run. */
export async function updateRunningRun(
  db: Sql,
  { kind, queue, n }: RunKey,
  createdAt: number,
  changes: Partial<Pick<RunValues, 'detail' | 'startedAt'>>,
): Promise<void> {
  await update(db, kind, queue)
    .set(changes)
    .where((eb) => eb.and({ n, createdAt }))
    .where('status', 'in', SLOT_STATUSES)
    .execute();
}

export async function markBranchesRemoved(
  db: Sql,
  kind: RunKind,
  queue: string,
  numbers: number[],
): Promise<void> {
  await update(db, kind, queue).set({ refOnRemote: false }).where('n', 'in', numbers).execute();
}

/** Takes or renews the lease on a run, unless the run has ended. */
export async function extendRunLease(db: Sql, { kind, queue, n }: RunKey, ms: number): Promise<void> {
  await update(db, kind, queue)
    .set({ leaseUntil: serverNowPlus(ms) })
    .where('n', '=', n)
    .where('endedAt', 'is', null)
    .execute();
}

/** Returns whether a run's lease has lapsed. If so, the row stays locked, so that the lease cannot be renewed. */
export async function lockRunIfLapsed(tx: Tx, run: RunKey): Promise<boolean> {
  const row = await select(tx, run)
    .select('n')
    .where('leaseUntil', '<', serverNow)
    .forUpdate()
    .executeTakeFirst();
  return row !== undefined;
}
