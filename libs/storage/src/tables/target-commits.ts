import { Verdict } from '@landq/contracts';
import { deleteInSteps, flag, forceIndex, json, mustExist, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { type Key, type PageRange, query, readAll, readOne } from '../query';
import { defineTable } from '../table';

const Scopes = json(z.array(z.string()));

/** One step along the target's first parents: a directly pushed commit, or all the commits of one request. */
const Columns = z.object({
  queue: z.string(),
  n: z.number(),
  sha: z.string(),
  /** The step before it, if that is known. */
  parent: z.string().nullable(),
  subject: z.string(),
  author: z.string(),
  request: z.number().nullable(),
  /** The target was rewound to it, so moving the bookmark here would move it backward. */
  behind: flag,
  /** It never changes once it is set, and nor does `redScopes`. */
  verdict: Verdict.nullable(),
  /** The validation that gave the verdict, and the scopes that it tested. */
  validation: z.number().nullable(),
  covers: Scopes.nullable(),
  /** For a red commit, null until each covered scope has been tested alone. */
  redScopes: Scopes.nullable(),
  /** The number of the first bad commit, which may be this one. */
  culprit: z.number().nullable(),
  createdAt: z.number(),
  decidedAt: z.number().nullable(),
});
type Values = z.output<typeof Columns>;

const Decided = Columns.extend({
  verdict: Verdict,
  validation: z.number(),
  covers: Scopes,
  decidedAt: z.number(),
});
const Row = z.discriminatedUnion('verdict', [Columns.extend({ verdict: z.null() }), Decided]);

export type CommitRow = z.output<typeof Row>;
export type DecidedCommit = z.output<typeof Decided>;
export type NewCommit = Pick<Values, 'sha' | 'parent' | 'subject' | 'author' | 'request' | 'behind'>;

declare module '../query' {
  interface Tables {
    targetCommits: TableOf<typeof Columns>;
  }
}

const table = defineTable('targetCommits', Columns);

const selectDecided = (db: Sql, queue: string) =>
  table.select(db, { queue }).where('verdict', 'is not', null);

export const insertCommits = (db: Sql, commits: (NewCommit & Key & { createdAt: number })[]): Promise<void> =>
  table.insert(db, commits);

export const updateCommit = (
  db: Sql,
  { queue, n }: Key,
  changes: Partial<Pick<Values, 'redScopes' | 'culprit'>>,
): Promise<void> => table.update(db, { queue, n }, changes);

export async function decideCommit(
  db: Sql,
  commit: CommitRow,
  decision: Pick<DecidedCommit, 'verdict' | 'validation' | 'covers' | 'redScopes' | 'culprit' | 'decidedAt'>,
): Promise<DecidedCommit> {
  await table.update(db, { queue: commit.queue, n: commit.n }, decision);
  return { ...commit, ...decision };
}

export const getCommit = async (db: Sql, queue: string, n: number): Promise<CommitRow> =>
  mustExist(await readOne(Row, table.select(db, { queue }).where('n', '=', n)), 'target_commits', queue, n);

export const getDecidedCommit = async (db: Sql, queue: string, n: number): Promise<DecidedCommit> =>
  mustExist(await readOne(Decided, selectDecided(db, queue).where('n', '=', n)), 'target_commits', queue, n);

/** The commits from number `from` on, oldest first. */
export const listCommitsFrom = (db: Sql, queue: string, from: number): Promise<CommitRow[]> =>
  readAll(Row, table.select(db, { queue }).where('n', '>=', from).orderBy('n'));

/** The commits from number `from` on that have a verdict, newest first. */
export const listVerdictsFrom = (db: Sql, queue: string, from: number): Promise<DecidedCommit[]> =>
  readAll(Decided, selectDecided(db, queue).where('n', '>=', from).orderBy('n', 'desc'));

export const listVerdicts = (
  db: Sql,
  queue: string,
  { before, limit }: PageRange,
): Promise<DecidedCommit[]> =>
  readAll(Decided, selectDecided(db, queue).where('n', '<', before).orderBy('n', 'desc').limit(limit));

/** The commits of these requests that were named as culprits. */
export const findCulpritsAmong = async (
  db: Sql,
  queue: string,
  requests: number[],
): Promise<DecidedCommit[]> =>
  requests.length === 0
    ? []
    : readAll(
        Decided,
        query(db)
          .selectFrom(forceIndex('targetCommits', 'by_request'))
          .selectAll()
          .where((eb) => eb.and({ queue, verdict: 'red' }))
          .where('request', 'in', requests)
          .whereRef('culprit', '=', 'n'),
      );

/** Pairs each commit from number `from` on with the first row of the same SHA that has a verdict, if there is one. */
export const findEarlierVerdicts = (
  db: Sql,
  queue: string,
  from: number,
): Promise<{ n: number; earlier: number }[]> =>
  query(db)
    .selectFrom('targetCommits as fresh')
    .innerJoin('targetCommits as seen', (join) =>
      join
        .onRef('seen.queue', '=', 'fresh.queue')
        .onRef('seen.sha', '=', 'fresh.sha')
        .on('seen.verdict', 'is not', null),
    )
    .select(({ fn }) => ['fresh.n', fn.min<number>('seen.n').as('earlier')])
    .where('fresh.queue', '=', queue)
    .where('fresh.n', '>=', from)
    .groupBy('fresh.n')
    .orderBy('fresh.n')
    .execute();

/** Deletes old commits below number `below` that have neither a verdict nor a validation. */
export const deleteSkippedCommits = (db: Sql, queue: string, before: number, below: number): Promise<void> =>
  deleteInSteps(
    query(db)
      .deleteFrom('targetCommits')
      .where('queue', '=', queue)
      .where('n', '<', below)
      .where('verdict', 'is', null)
      .where('createdAt', '<', before)
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom('builds')
              .select('builds.n')
              .whereRef('builds.queue', '=', 'targetCommits.queue')
              .whereRef('builds.commitN', '=', 'targetCommits.n'),
          ),
        ),
      ),
  );
