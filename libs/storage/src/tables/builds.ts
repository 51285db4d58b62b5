import { BuildStatus, Purpose, SLOT_STATUSES } from '@landq/contracts';
import { deleteInSteps, forceIndex, json, mustExist, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { type Key, type PageRange, query, readAll, readPageByStatus } from '../query';
import { defineTable } from '../table';
import { BuildKind, deleteJobsOf } from './jobs';

/** One commit to test, and the jobs that test it. Its owner is the line, a try or stovepipe. */
const Columns = z.object({
  queue: z.string(),
  kind: BuildKind,
  n: z.number(),
  /** It follows from the jobs. Only a validation that landq could not start ends as an `error`. */
  status: z.enum([...BuildStatus.options, 'error']),
  /** Some may belong to earlier builds. A try or a validation has none until its scopes are known. */
  jobs: json(z.array(z.number())),
  /** The scopes that it tests. For a validation it is null until git has said what changed. */
  covers: json(z.array(z.string())).nullable(),
  /** The target's commit that the candidate is made on, or that is validated. */
  targetSha: z.string(),
  /** The batches that the candidate puts on the target, in order. The bare target has none, nor has a try of no request. */
  batches: json(z.array(z.number())),
  /** How many of those, counted from the last, lie in `baseSha..headSha`. */
  vouches: z.number(),
  /** For a try: its number. The candidate is then made from the try's changes. */
  tryN: z.number().nullable(),
  /** For stovepipe: the number of the target's commit, and why it is validated. */
  commitN: z.number().nullable(),
  purpose: Purpose.nullable(),
  /** The candidate, and the commit that CI may compare it with. They are known once it has been made. */
  headSha: z.string().nullable(),
  baseSha: z.string().nullable(),
  tree: z.string().nullable(),
  baseTree: z.string().nullable(),
  /** The first batch that does not apply, and the files that conflict. */
  conflict: json(z.object({ batch: z.number(), paths: z.array(z.string()) })).nullable(),
  /** Why it ended, if none of its jobs says so. */
  detail: z.string().nullable(),
  createdAt: z.number(),
  startedAt: z.number().nullable(),
  endedAt: z.number().nullable(),
});
export type BuildRow = z.output<typeof Columns>;

export type BuildKey = Key & Pick<BuildRow, 'kind'>;

/** What a build tests. */
export type BuildSubject = { headSha: string } & Pick<BuildRow, 'baseSha' | 'tree' | 'baseTree'>;

declare module '../query' {
  interface Tables {
    builds: TableOf<typeof Columns>;
    /** An index of builds by the requests that they vouch for. */
    buildRequests: { queue: string; request: number; build: number };
  }
}

const table = defineTable('builds', Columns);
const select = (db: Sql, kind: BuildKind, queue: string, index?: string) =>
  query(db)
    .selectFrom(index ? forceIndex('builds', index) : 'builds')
    .where((eb) => eb.and({ queue, kind }));

/** The batches in a build's `baseSha..headSha`. */
export const vouchedBy = ({ batches, vouches }: Pick<BuildRow, 'batches' | 'vouches'>): number[] =>
  batches.slice(batches.length - vouches);

export async function insertBuilds(db: Sql, builds: BuildRow[]): Promise<void> {
  await table.insert(db, builds);
  const links = builds.flatMap((build) =>
    vouchedBy(build).map((request) => ({ queue: build.queue, request, build: build.n })),
  );
  if (links.length > 0) await query(db).insertInto('buildRequests').values(links).execute();
}

/** Makes a try's build also a build of `batch` alone, which holds the same commits. */
export async function shareBuildWith(db: Sql, build: BuildRow, batch: number): Promise<void> {
  const { queue, kind, n } = build;
  if (build.batches.includes(batch)) return;
  await table.update(db, { queue, kind, n }, { batches: [batch], vouches: 1 });
  await query(db).insertInto('buildRequests').values({ queue, request: batch, build: n }).execute();
}

export const updateBuild = (
  db: Sql,
  { queue, kind, n }: BuildKey,
  changes: Partial<BuildRow>,
): Promise<void> => table.update(db, { queue, kind, n }, changes);

/** It changes nothing if the build's number now belongs to another build, as after a restore from a backup. */
export const storeSubject = (
  db: Sql,
  { queue, kind, n, createdAt }: BuildRow,
  subject: BuildSubject,
): Promise<void> => table.update(db, { queue, kind, n, createdAt }, subject);

export const findBuild = (
  db: Sql,
  queue: string,
  n: number,
  kind: BuildKind = 'build',
): Promise<BuildRow | undefined> => table.find(db, { queue, kind, n });

export const getBuild = async (
  db: Sql,
  queue: string,
  n: number,
  kind: BuildKind = 'build',
): Promise<BuildRow> => mustExist(await findBuild(db, queue, n, kind), 'builds', queue, kind, n);

/** Returns those that exist, by number. Validations are not among them. */
export async function findBuilds(db: Sql, queue: string, numbers: number[]): Promise<Map<number, BuildRow>> {
  if (numbers.length === 0) return new Map();
  const builds = select(db, 'build', queue)
    .selectAll()
    .where('n', 'in', [...new Set(numbers)]);
  return new Map((await readAll(Columns, builds)).map((build) => [build.n, build]));
}

/** The builds that have not ended, oldest first. With `job`, only those that list it. */
export async function listOpenBuilds(
  db: Sql,
  kind: BuildKind,
  queue: string,
  job?: number,
): Promise<BuildRow[]> {
  let builds = select(db, kind, queue, 'by_status').selectAll().where('status', 'in', SLOT_STATUSES);
  if (job) builds = builds.where(({ fn, val }) => fn<boolean>('JSON_CONTAINS', ['jobs', val(String(job))]));
  return (await readAll(Columns, builds)).sort((a, b) => a.n - b.n);
}

export const listBuildsOfTree = (db: Sql, queue: string, tree: string): Promise<BuildRow[]> =>
  readAll(Columns, select(db, 'build', queue, 'by_tree').selectAll().where('tree', '=', tree).orderBy('n'));

/** The validations of the target's commits from number `from` up to `to`, oldest first. */
export const listBuildsOfCommits = (
  db: Sql,
  queue: string,
  from: number,
  to = Number.MAX_SAFE_INTEGER,
): Promise<BuildRow[]> =>
  readAll(
    Columns,
    select(db, 'validation', queue, 'by_commit')
      .selectAll()
      .where('commitN', '>=', from)
      .where('commitN', '<=', to)
      .orderBy('n'),
  );

export interface BuildFilter {
  kind?: BuildKind;
  /** If it is empty, builds of any status are listed. */
  status: BuildRow['status'][];
  /** Only the builds that vouch for this request. */
  request?: number;
}

export function listBuilds(
  db: Sql,
  queue: string,
  { kind = 'build', status: statuses, request }: BuildFilter,
  range: PageRange,
): Promise<BuildRow[]> {
  return readPageByStatus(statuses, range, (status) => {
    const index = status && request === undefined ? 'by_status' : 'PRIMARY';
    let builds = select(db, kind, queue, index).selectAll().where('n', '<', range.before);
    if (status) builds = builds.where('status', '=', status);
    if (request !== undefined) {
      const vouching = query(db)
        .selectFrom('buildRequests')
        .select('build')
        .where((eb) => eb.and({ queue, request }));
      builds = builds.where('n', 'in', vouching);
    }
    return readAll(Columns, builds.orderBy('n', 'desc').limit(range.limit));
  });
}

const Recent = Columns.pick({ batches: true, status: true }).extend({
  covers: json(z.array(z.string())),
  endedAt: z.number(),
});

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
    select(db, 'build', queue, 'by_end')
      .select(Recent.keyof().options)
      .where('endedAt', '>', after)
      .where('endedAt', '<=', upTo)
      .orderBy('endedAt', 'desc')
      .limit(limit),
  );

/**
 * Deletes the builds that ended before `before`, with their jobs, unless one of those is live or has a branch. With
 * `lastCommit`, it deletes the validations of the commits up to that one.
 */
export async function deleteOldBuilds(
  db: Sql,
  queue: string,
  before: number,
  lastCommit?: number,
): Promise<void> {
  const kind = lastCommit === undefined ? 'build' : 'validation';
  let old = select(db, kind, queue, 'by_end')
    .select('n')
    .where('endedAt', '<', before)
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom(forceIndex('jobs', 'by_build'))
            .select('jobs.n')
            .where((eb) => eb.and({ 'jobs.queue': queue, 'jobs.kind': kind }))
            .whereRef('jobs.build', '=', 'builds.n')
            .where((eb) => eb('jobs.standing', '<>', 'retired').or('jobs.refOnRemote', '=', true)),
        ),
      ),
    )
    .limit(500);
  if (lastCommit !== undefined) old = old.where('commitN', '<=', lastCommit);

  for (let rows = await old.execute(); rows.length > 0; rows = await old.execute()) {
    const numbers = rows.map(({ n }) => n);
    await deleteJobsOf(db, kind, queue, numbers);
    if (kind === 'build')
      await deleteInSteps(
        query(db).deleteFrom('buildRequests').where('queue', '=', queue).where('build', 'in', numbers),
      );
    await deleteInSteps(
      query(db)
        .deleteFrom('builds')
        .where((eb) => eb.and({ queue, kind }))
        .where('n', 'in', numbers),
    );
  }
}
