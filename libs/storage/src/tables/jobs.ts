import { JobStatus, SLOT_STATUSES } from '@landq/contracts';
import {
  deleteInSteps,
  encoderOf,
  flag,
  forceIndex,
  json,
  mustExist,
  serverNow,
  serverNowPlus,
  type Sql,
  type TableOf,
  type Tx,
} from '@landq/database';
import type { ExpressionBuilder } from 'kysely';
import { z } from 'zod';
import { type Key, query, readAll, type Tables } from '../query';
import { defineTable } from '../table';
import { deleteArtifacts } from './job-artifacts';
import { deleteLogs } from './job-logs';
import { deleteJobTests } from './job-tests';
import { deletePods } from './pods';

/** Builds and validations are numbered apart. A try's build is of the first kind. */
export const BuildKind = z.enum(['build', 'validation']);
export type BuildKind = z.infer<typeof BuildKind>;

const LIVE = ['open', 'accused', 'second-try'] as const;

/** One run of CI, in one slot, with a log and a result. */
const Columns = z.object({
  queue: z.string(),
  n: z.number(),
  /** The build whose candidate it runs on. Later builds may list it too. */
  kind: BuildKind,
  build: z.number(),
  /** The try that it runs for, unless the line has taken it over. */
  tryN: z.number().nullable(),
  /** Its entry in `jobs`. It is null where the config has no such key, and a build is one job. */
  name: z.string().nullable(),
  scope: z.string().nullable(),
  shard: z.number().nullable(),
  status: JobStatus,
  /** It is `retired` once it has ended and its result cannot matter to the line. Until then it is called live. */
  standing: z.enum([...LIVE, 'retired']),
  /** These four are what it tests, in the planner's terms. After a conflict, `batches` ends in the one that does not apply. */
  covers: json(z.array(z.string())),
  batches: json(z.array(z.number())),
  vouches: z.number(),
  targetVersion: z.number(),
  /** How many repeats of each cause led to it. */
  repeats: json(z.partialRecord(z.enum(['retry', 'flake', 'no-verdict']), z.number())),
  /** The hash of the settings that it ran under. */
  settings: z.string().nullable(),
  /** If it did not run: the build in which the same content had passed. */
  reusedFrom: z.number().nullable(),
  /** The commit that CI tests, and the commit that it may compare it with. Outside CI may get stand-ins. */
  headSha: z.string().nullable(),
  baseSha: z.string().nullable(),
  detail: z.string().nullable(),
  url: z.string().nullable(),
  /** The branch that holds `headSha`, if CI needs one. The jobs of one build share it. */
  ref: z.string().nullable(),
  /** That branch may still be on the remote. */
  refOnRemote: flag,
  /** If it reruns the failed jobs of these workflow runs: the attempt of each that failed. */
  workflowReruns: json(z.array(z.object({ run: z.number(), attempt: z.number() }))).nullable(),
  /** The host and process ID of the worker that holds the lease. */
  owner: z.string().nullable(),
  /** Set while a worker runs it. The time is by MySQL's clock. */
  leaseUntil: z.number().nullable(),
  /** Set for a job on another system's CI: when landq stops waiting for the result. */
  deadline: z.number().nullable(),
  createdAt: z.number(),
  startedAt: z.number().nullable(),
  endedAt: z.number().nullable(),
});
export type JobRow = z.output<typeof Columns>;

/** Identifies a job. After a restore from a backup, its number alone may stand for another one. */
export type JobIdentity = Key & Pick<JobRow, 'createdAt'>;

declare module '../query' {
  interface Tables {
    jobs: TableOf<typeof Columns, 'refOnRemote'>;
  }
}

/** A job with no verdict stays live only if its repeat gave none either. */
const FAILED = ['failed', 'timed-out', 'cancelled', 'lost'] as const;

const table = defineTable('jobs', Columns);
const encode = encoderOf(Columns);
const select = (db: Sql, queue: string, index?: string) =>
  query(db)
    .selectFrom(index ? forceIndex('jobs', index) : 'jobs')
    .where('queue', '=', queue);
const update = (db: Sql, queue: string) => query(db).updateTable('jobs').where('queue', '=', queue);
const retire = (db: Sql, queue: string) =>
  update(db, queue)
    .set({ standing: 'retired' })
    .where('standing', 'in', LIVE)
    .where('endedAt', 'is not', null);

export const insertJobs = table.insert;

export async function updateJobs(
  db: Sql,
  queue: string,
  numbers: readonly number[],
  changes: Partial<JobRow>,
): Promise<void> {
  if (numbers.length > 0) await update(db, queue).set(encode(changes)).where('n', 'in', numbers).execute();
}

export const updateJob = (db: Sql, { queue, n }: Key, changes: Partial<JobRow>): Promise<void> =>
  updateJobs(db, queue, [n], changes);

/** It changes nothing once the job has ended, or if its number now belongs to another job. */
export async function updateRunningJob(
  db: Sql,
  { queue, n, createdAt }: JobIdentity,
  changes: Partial<Pick<JobRow, 'detail' | 'startedAt'>>,
): Promise<void> {
  await update(db, queue)
    .set(changes)
    .where((eb) => eb.and({ n, createdAt }))
    .where('status', 'in', SLOT_STATUSES)
    .execute();
}

export const findJob = (db: Sql, queue: string, n: number): Promise<JobRow | undefined> =>
  table.find(db, { queue, n });

export const getJob = async (db: Sql, queue: string, n: number): Promise<JobRow> =>
  mustExist(await findJob(db, queue, n), 'jobs', queue, n);

/** Reads a job again. Returns nothing if its number now belongs to another job. */
export async function findSameJob(
  db: Sql,
  { queue, n, createdAt }: JobIdentity,
): Promise<JobRow | undefined> {
  const job = await findJob(db, queue, n);
  return job?.createdAt === createdAt ? job : undefined;
}

/** Returns those that exist, oldest first. */
export const findJobs = async (db: Sql, queue: string, numbers: readonly number[]): Promise<JobRow[]> =>
  numbers.length === 0
    ? []
    : readAll(Columns, select(db, queue).selectAll().where('n', 'in', numbers).orderBy('n'));

const selectLive = (db: Sql, queue: string, kind: BuildKind) =>
  select(db, queue, 'by_standing').selectAll().where('standing', 'in', LIVE).where('kind', '=', kind);

/** Oldest first. */
export const listLiveJobs = async (db: Sql, queue: string, kind: BuildKind = 'build'): Promise<JobRow[]> =>
  (await readAll(Columns, selectLive(db, queue, kind))).sort((a, b) => a.n - b.n);

export const listLiveFailures = (db: Sql, queue: string): Promise<JobRow[]> =>
  readAll(Columns, selectLive(db, queue, 'build').where('status', 'in', FAILED));

const Started = Columns.extend({
  status: z.enum(['running', 'stopping']),
  headSha: z.string(),
  leaseLapsed: flag,
  hasPod: flag,
});
/** A job that has been handed to CI and has not ended. */
export type StartedJob = z.output<typeof Started>;

export const listStartedJobs = (
  db: Sql,
  kind: BuildKind,
  queue: string,
  statuses: StartedJob['status'][],
): Promise<StartedJob[]> =>
  readAll(
    Started,
    select(db, queue, 'by_status')
      .selectAll()
      .select((eb) => eb('leaseUntil', '<', serverNow).as('leaseLapsed'))
      .select(({ exists, selectFrom }) =>
        exists(
          selectFrom('pods')
            .select('pods.n')
            .where('pods.queue', '=', queue)
            .whereRef('pods.n', '=', 'jobs.n'),
        ).as('hasPod'),
      )
      .where('status', 'in', statuses)
      .where('kind', '=', kind)
      .orderBy('n'),
  );

export async function countSlotsInUse(db: Sql, kind: BuildKind, queue: string): Promise<number> {
  const { count } = await select(db, queue, 'by_status')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('status', 'in', SLOT_STATUSES)
    .where('kind', '=', kind)
    .executeTakeFirstOrThrow();
  return count;
}

/** Oldest first. */
export const listJobsInSlots = (db: Sql, kind: BuildKind, queue: string): Promise<JobRow[]> =>
  readAll(
    Columns,
    select(db, queue, 'by_status')
      .selectAll()
      .where('status', 'in', SLOT_STATUSES)
      .where('kind', '=', kind)
      .orderBy('n'),
  );

type JobOfConfig = Pick<JobRow, 'queue' | 'kind' | 'name' | 'scope' | 'shard'>;

const selectAlike = (db: Sql, { queue, kind, name, scope, shard }: JobOfConfig, index: string) =>
  select(db, queue, index)
    .selectAll()
    .where('kind', '=', kind)
    .where('name', '<=>', name)
    .where('scope', '<=>', scope)
    .where('shard', '<=>', shard);

/** The jobs of these builds that have the name, scope and shard of `job`, oldest first. */
export const listAlikeJobsOf = async (db: Sql, job: JobOfConfig, builds: number[]): Promise<JobRow[]> =>
  builds.length === 0
    ? []
    : readAll(Columns, selectAlike(db, job, 'by_build').where('build', 'in', builds).orderBy('n'));

/** The latest jobs with the name, scope and shard of `job`, newest first. */
export const listLatestAlikeJobs = (db: Sql, job: JobOfConfig, limit: number): Promise<JobRow[]> =>
  readAll(Columns, selectAlike(db, job, 'by_name').orderBy('n', 'desc').limit(limit));

const Duration = z.object({ startedAt: z.number(), endedAt: z.number() });
const Timed = Duration.extend(Columns.pick({ covers: true, status: true }).shape);

/** The latest jobs of builds that really ran and ended with `status`, newest first. */
export const listTimedJobs = (
  db: Sql,
  queue: string,
  status: JobStatus,
  limit: number,
): Promise<z.output<typeof Timed>[]> =>
  readAll(
    Timed,
    select(db, queue, 'by_status')
      .select(Timed.keyof().options)
      .where((eb) => eb.and({ status, kind: 'build' }))
      .where('startedAt', 'is not', null)
      .orderBy('n', 'desc')
      .limit(limit),
  );

const Ran = Duration.extend(Columns.pick({ build: true }).shape);

/** The jobs of builds that used CI time and ended in the period. */
export const listJobsRunBetween = (
  db: Sql,
  queue: string,
  from: number,
  to: number,
): Promise<z.output<typeof Ran>[]> =>
  readAll(
    Ran,
    select(db, queue, 'by_end')
      .select(Ran.keyof().options)
      .where('endedAt', '>=', from)
      .where('endedAt', '<', to)
      .where('kind', '=', 'build')
      .where('startedAt', 'is not', null)
      .orderBy('n'),
  );

/** The jobs whose branch may still be on the remote. */
export const listJobsWithBranches = (db: Sql, kind: BuildKind, queue: string): Promise<JobRow[]> =>
  readAll(
    Columns,
    select(db, queue, 'with_ref')
      .selectAll()
      .where((eb) => eb.and({ refOnRemote: true, kind })),
  );

const isOneOf = (keys: readonly Key[]) => (eb: ExpressionBuilder<Tables, 'jobs'>) =>
  eb.or(keys.map(({ queue, n }) => eb.and({ queue, n })));

/** Takes or renews the leases on jobs whose rows the transaction has locked. */
export async function extendJobLeases(tx: Tx, jobs: readonly Key[], ms: number): Promise<void> {
  if (jobs.length === 0) return;
  await query(tx)
    .updateTable('jobs')
    .set({ leaseUntil: serverNowPlus(ms) })
    .where(isOneOf(jobs))
    .execute();
}

const Leased = Columns.pick({ queue: true, n: true, createdAt: true, status: true });

/** Locks and returns these jobs, except those that another transaction has locked. */
export const lockFreeJobs = (tx: Tx, jobs: readonly Key[]): Promise<z.output<typeof Leased>[]> =>
  readAll(
    Leased,
    query(tx)
      .selectFrom(forceIndex('jobs', 'PRIMARY'))
      .select(Leased.keyof().options)
      .where(isOneOf(jobs))
      .forUpdate()
      .skipLocked(),
  );

/** Returns whether a job's lease has lapsed. If so, the row stays locked, so that the lease cannot be renewed. */
export async function lockJobIfLapsed(tx: Tx, { queue, n }: Key): Promise<boolean> {
  const row = await select(tx, queue)
    .select('n')
    .where('n', '=', n)
    .where('leaseUntil', '<', serverNow)
    .forUpdate()
    .executeTakeFirst();
  return row !== undefined;
}

/** Hides ended jobs from the planner and the gate. */
export async function retireJobs(db: Sql, queue: string, numbers: readonly number[]): Promise<void> {
  if (numbers.length > 0) await retire(db, queue).where('n', 'in', numbers).execute();
}

export async function retireFailedJobs(db: Sql, queue: string): Promise<void> {
  await retire(db, queue).where('status', 'in', FAILED).execute();
}

/** Deletes the jobs that ran on these builds' candidates, with all that they left. */
export async function deleteJobsOf(db: Sql, kind: BuildKind, queue: string, builds: number[]): Promise<void> {
  const rows = await select(db, queue)
    .select('n')
    .where('kind', '=', kind)
    .where('build', 'in', builds)
    .execute();
  if (rows.length === 0) return;
  const numbers = rows.map(({ n }) => n);
  await deleteLogs(db, queue, numbers);
  await deleteArtifacts(db, queue, numbers);
  await deleteJobTests(db, queue, numbers);
  await deletePods(db, queue, numbers);
  await deleteInSteps(query(db).deleteFrom('jobs').where('queue', '=', queue).where('n', 'in', numbers));
}
