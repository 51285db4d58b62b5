import { BuildStatus } from '@landq/contracts';
import {
  deleteInSteps,
  encoderOf,
  forceIndex,
  json,
  mustExist,
  type Sql,
  type TableOf,
} from '@landq/database';
import { z } from 'zod';
import { type Key, type PageRange, query, readAll, readOne, readPageByStatus } from '../query';
import { deleteLogs } from './log-chunks';
import { deleteRunTests } from './run-tests';
import { RunColumns } from './runs';

/** What a build tests. It is known once the candidate has been made. */
const Subject = z.object({
  settings: z.string(),
  headSha: z.string(),
  baseSha: z.string(),
  tree: z.string(),
  baseTree: z.string(),
});
export type BuildSubject = z.output<typeof Subject>;

/** The first batch that does not apply, and the files that conflict. */
const Conflict = z.object({ batch: z.number(), paths: z.array(z.string()) });

const LIVE = ['open', 'accused', 'second-try'] as const;

const Columns = RunColumns.extend({
  status: BuildStatus,
  /** It is `retired` once it holds no slot and its result cannot matter. Until then it is called live. */
  standing: z.enum([...LIVE, 'retired']),
  /** The batches that the candidate puts on the target, in order. Empty for a build of the bare target. */
  batches: json(z.array(z.number())),
  /** How many of those, counted from the last, lie in `baseSha..headSha`. */
  vouches: z.number(),
  /** The scopes that it tests. */
  covers: json(z.array(z.string())),
  /** The try that it builds. Such a build has no batches, and is retired when it ends. */
  tryN: z.number().nullable(),
  targetVersion: z.number(),
  targetSha: z.string(),
  tree: z.string().nullable(),
  baseTree: z.string().nullable(),
  conflict: json(Conflict).nullable(),
});
type Values = z.output<typeof Columns>;

const Row = z.discriminatedUnion('status', [
  Columns.extend({ status: z.literal('queued'), endedAt: z.null() }),
  Columns.extend({ status: z.enum(['running', 'stopping']), ...Subject.shape, endedAt: z.null() }),
  Columns.extend({
    status: z.enum(['passed', 'failed', 'timed-out']),
    ...Subject.shape,
    endedAt: z.number(),
  }),
  Columns.extend({ status: z.literal('conflict'), conflict: json(Conflict), endedAt: z.number() }),
  Columns.extend({ status: z.enum(['cancelled', 'lost']), endedAt: z.number() }),
]);
export type BuildRow = z.output<typeof Row>;

export type BuildPlan = Pick<
  Values,
  'batches' | 'vouches' | 'covers' | 'targetVersion' | 'targetSha' | 'standing' | 'repeats'
> & { tryN?: number | null };

declare module '../query' {
  interface Tables {
    builds: TableOf<typeof Columns, 'refOnRemote'>;
    /** An index of builds by the requests that they vouch for. */
    buildRequests: { queue: string; request: number; build: number };
  }
}

/** A build with no verdict stays live only if its repeat gave none either. */
const FAILED = ['failed', 'timed-out', 'cancelled', 'lost'] as const;

const encode = encoderOf(Columns);
const select = (db: Sql, queue: string, index?: string) =>
  query(db)
    .selectFrom(index ? forceIndex('builds', index) : 'builds')
    .where('queue', '=', queue);
const retire = (db: Sql, queue: string) =>
  query(db)
    .updateTable('builds')
    .set({ standing: 'retired' })
    .where('queue', '=', queue)
    .where('standing', 'in', LIVE)
    .where('endedAt', 'is not', null);

/** The batches in a build's `baseSha..headSha`. */
export const vouchedBy = ({ batches, vouches }: Pick<Values, 'batches' | 'vouches'>): number[] =>
  batches.slice(batches.length - vouches);

export async function insertBuilds(
  db: Sql,
  builds: (BuildPlan & Key & { createdAt: number })[],
): Promise<void> {
  if (builds.length === 0) return;
  await query(db)
    .insertInto('builds')
    .values(builds.map((build) => encode({ ...build, status: 'queued' })))
    .execute();
  const links = builds.flatMap((build) =>
    vouchedBy(build).map((request) => ({ queue: build.queue, request, build: build.n })),
  );
  if (links.length > 0) await query(db).insertInto('buildRequests').values(links).execute();
}

export async function updateBuild(db: Sql, { queue, n }: Key, changes: Partial<Values>): Promise<void> {
  await query(db)
    .updateTable('builds')
    .set(encode(changes))
    .where((eb) => eb.and({ queue, n }))
    .execute();
}

export const findBuild = (db: Sql, queue: string, n: number): Promise<BuildRow | undefined> =>
  readOne(Row, select(db, queue).selectAll().where('n', '=', n));

export const getBuild = async (db: Sql, queue: string, n: number): Promise<BuildRow> =>
  mustExist(await findBuild(db, queue, n), 'builds', queue, n);

const selectLive = (db: Sql, queue: string) =>
  select(db, queue, 'by_standing').selectAll().where('standing', 'in', LIVE);

export const listLiveBuilds = async (db: Sql, queue: string): Promise<BuildRow[]> =>
  (await readAll(Row, selectLive(db, queue))).sort((a, b) => a.n - b.n);

export const listLiveFailures = (db: Sql, queue: string): Promise<BuildRow[]> =>
  readAll(Row, selectLive(db, queue).where('status', 'in', FAILED));

export const listBuildsOfTree = (db: Sql, queue: string, tree: string): Promise<BuildRow[]> =>
  readAll(Row, select(db, queue).selectAll().where('tree', '=', tree).orderBy('n'));

/** With no statuses it lists builds of any status. With `request`, it lists those that vouch for that request. */
export function listBuilds(
  db: Sql,
  queue: string,
  { status: statuses, request }: { status: BuildStatus[]; request?: number },
  range: PageRange,
): Promise<BuildRow[]> {
  return readPageByStatus(statuses, range, (status) => {
    const index = status && request === undefined ? 'by_status' : undefined;
    let builds = select(db, queue, index).selectAll().where('n', '<', range.before);
    if (status) builds = builds.where('status', '=', status);
    if (request !== undefined) {
      const vouching = query(db)
        .selectFrom('buildRequests')
        .select('build')
        .where((eb) => eb.and({ queue, request }));
      builds = builds.where('n', 'in', vouching);
    }
    return readAll(Row, builds.orderBy('n', 'desc').limit(range.limit));
  });
}

const Duration = z.object({ startedAt: z.number(), endedAt: z.number() });

const TimedPass = Duration.extend({ covers: Columns.shape.covers });

/** The latest passed builds that really ran, newest first. */
export const listTimedPasses = (
  db: Sql,
  queue: string,
  limit: number,
): Promise<z.output<typeof TimedPass>[]> =>
  readAll(
    TimedPass,
    select(db, queue, 'by_status')
      .select(TimedPass.keyof().options)
      .where('status', '=', 'passed')
      .where('startedAt', 'is not', null)
      .orderBy('n', 'desc')
      .limit(limit),
  );

/** The builds that used CI time and ended in the period. */
export const listBuildsRunBetween = (
  db: Sql,
  queue: string,
  from: number,
  to: number,
): Promise<z.output<typeof Duration>[]> =>
  readAll(
    Duration,
    select(db, queue)
      .select(['startedAt', 'endedAt'])
      .where('endedAt', '>=', from)
      .where('endedAt', '<', to)
      .where('startedAt', 'is not', null)
      .where('status', '<>', 'conflict'),
  );

const Recent = Columns.pick({ batches: true, covers: true }).extend({ endedAt: z.number() });

/** The last `limit` builds that ended after `after` and no later than `upTo`, latest first. */
export const listBuildsEndedBetween = (
  db: Sql,
  queue: string,
  after: number,
  upTo: number,
  limit: number,
): Promise<z.output<typeof Recent>[]> =>
  readAll(
    Recent,
    select(db, queue, 'by_end')
      .select(Recent.keyof().options)
      .where('endedAt', '>', after)
      .where('endedAt', '<=', upTo)
      .orderBy('endedAt', 'desc')
      .limit(limit),
  );

/** The builds whose branch may be on the remote and is no longer needed. */
export const listSpentBuildBranches = (db: Sql, queue: string): Promise<Pick<Values, 'n' | 'ref'>[]> =>
  select(db, queue)
    .select(['n', 'ref'])
    .where((eb) => eb.and({ refOnRemote: true, standing: 'retired' }))
    .where('endedAt', 'is not', null)
    .limit(200)
    .execute();

/** Hides ended builds from the planner and the gate. */
export async function retireBuilds(db: Sql, queue: string, numbers: readonly number[]): Promise<void> {
  if (numbers.length > 0) await retire(db, queue).where('n', 'in', numbers).execute();
}

export async function retireFailedBuilds(db: Sql, queue: string): Promise<void> {
  await retire(db, queue).where('status', 'in', FAILED).execute();
}

export async function retireBuildsOfOtherSettings(db: Sql, queue: string, settings: string): Promise<void> {
  await retire(db, queue).where('settings', '<>', settings).execute();
}

/** Deletes the retired builds that ended before `before`, with their logs. */
export async function deleteOldBuilds(db: Sql, queue: string, before: number): Promise<void> {
  const old = select(db, queue)
    .select('n')
    .where((eb) => eb.and({ standing: 'retired', refOnRemote: false }))
    .where('endedAt', '<', before)
    .limit(500);
  for (let rows = await old.execute(); rows.length > 0; rows = await old.execute()) {
    const numbers = rows.map(({ n }) => n);
    await deleteLogs(db, 'build', queue, numbers);
    await deleteRunTests(db, 'build', queue, numbers);
    await deleteInSteps(
      query(db).deleteFrom('buildRequests').where('queue', '=', queue).where('build', 'in', numbers),
    );
    await deleteInSteps(query(db).deleteFrom('builds').where('queue', '=', queue).where('n', 'in', numbers));
  }
}
