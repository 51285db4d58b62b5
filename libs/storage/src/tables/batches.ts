import { batchId, BatchState, Strategy } from '@landq/contracts';
import {
  deleteInSteps,
  encoderOf,
  flag,
  forceIndex,
  json,
  mustExist,
  type Sql,
  type TableOf,
} from '@landq/database';
import { onBehalfOf } from '@landq/faults';
import type { Recipe } from '@landq/git';
import { z } from 'zod';
import { type Key, query, readAll, readOne } from '../query';

const Ident = z.object({ name: z.string(), email: z.string(), date: z.string() });

const StoredRecipe = z.object({
  sha: z.string(),
  strategy: Strategy,
  absorbed: z.array(z.string()),
  committer: Ident,
  author: Ident,
  message: z.string(),
  replay: z.object({ commits: z.array(z.string()), hasMerges: z.boolean() }).optional(),
  continues: z.array(z.object({ base: z.string(), head: z.string(), arrival: z.string() })).optional(),
}) satisfies z.ZodType<Recipe>;

const Columns = z.object({
  queue: z.string(),
  n: z.number(),
  state: BatchState,
  scopes: json(z.array(z.string())),
  /** If it affects every scope: their names, where a job for each needs them and they can be listed. */
  listed: json(z.array(z.string())).nullable(),
  /** The batches in flight that it was written on top of. */
  requires: json(z.array(z.number())),
  priority: z.number(),
  /** Its position in the line, if that is not its number: its priority has moved it, or it was held and came late. */
  place: z.number().nullable(),
  /** It changes how scopes are found, as an edit to the project graph does. */
  redrawsScopes: flag,
  passRate: z.number(),
  /** How many landings it was dispatched in. */
  attempts: z.number(),
  /** In how many of those the gate found it untested. */
  returns: z.number(),
  /** What the remote said when it last refused a push that held this batch. */
  refusal: z.string().nullable(),
  /** How it has answered the pushes of this batch alone. */
  refusals: json(z.object({ inARow: z.number(), isSecondTry: z.boolean() })).nullable(),
  recipes: json(z.array(StoredRecipe)),
  createdAt: z.number(),
});
/** Only `findRecipes` reads the recipes, so that a batch with damaged ones can still be ended. */
const Row = Columns.omit({ recipes: true });
export type BatchRow = z.output<typeof Row>;

declare module '../query' {
  interface Tables {
    batches: TableOf<typeof Columns, 'attempts' | 'returns'>;
  }
}

const IN_LINE = ['waiting', 'landing'] as const;

const encode = encoderOf(Columns);
const select = (db: Sql, queue: string, index?: string) =>
  query(db)
    .selectFrom(index ? forceIndex('batches', index) : 'batches')
    .where('queue', '=', queue);

const selectRows = (db: Sql, queue: string) => select(db, queue).select(Row.keyof().options);

export async function insertBatches(
  db: Sql,
  batches: Omit<z.output<typeof Columns>, 'attempts' | 'returns' | 'refusal' | 'refusals'>[],
): Promise<void> {
  await query(db)
    .insertInto('batches')
    .values(batches.map((batch) => encode(batch)))
    .execute();
}

export async function updateBatch(db: Sql, { queue, n }: Key, changes: Partial<BatchRow>): Promise<void> {
  await query(db)
    .updateTable('batches')
    .set(encode(changes))
    .where((eb) => eb.and({ queue, n }))
    .execute();
}

/** Marks batches as part of the open landing, and counts the attempt. */
export async function markBatchesLanding(db: Sql, queue: string, numbers: readonly number[]): Promise<void> {
  await query(db)
    .updateTable('batches')
    .set((eb) => ({ state: 'landing', attempts: eb('attempts', '+', 1) }))
    .where('queue', '=', queue)
    .where('n', 'in', numbers)
    .execute();
}

export const findBatch = (db: Sql, queue: string, n: number): Promise<BatchRow | undefined> =>
  readOne(Row, selectRows(db, queue).where('n', '=', n));

export const getBatch = async (db: Sql, queue: string, n: number): Promise<BatchRow> =>
  mustExist(await findBatch(db, queue, n), 'batches', queue, n);

/** Returns those that exist, in the order of `numbers`. */
export async function findBatches(db: Sql, queue: string, numbers: readonly number[]): Promise<BatchRow[]> {
  if (numbers.length === 0) return [];
  const rows = await readAll(Row, selectRows(db, queue).where('n', 'in', numbers));
  const byNumber = new Map(rows.map((row) => [row.n, row]));
  return numbers.flatMap((n) => byNumber.get(n) ?? []);
}

export async function findRecipes(
  db: Sql,
  queue: string,
  numbers: readonly number[],
): Promise<Map<number, Recipe[]>> {
  if (numbers.length === 0) return new Map();
  const rows = await select(db, queue).select(['n', 'recipes']).where('n', 'in', numbers).execute();
  const found = new Map<number, Recipe[]>();
  for (const { n, recipes } of rows) {
    found.set(n, await onBehalfOf(batchId(queue, n), async () => Columns.shape.recipes.parse(recipes)));
  }
  return found;
}

/** The batches in the line that were written on top of batch `n`, oldest first. */
export async function listBatchesBuiltOn(db: Sql, queue: string, n: number): Promise<BatchRow[]> {
  const stacked = selectRows(db, queue)
    .where('state', 'in', IN_LINE)
    .where('n', '>', n)
    .where('requires', '<>', '[]')
    .orderBy('n');
  return (await readAll(Row, stacked)).filter(({ requires }) => requires.includes(n));
}

export const listRefusedBatches = (db: Sql, queue: string): Promise<BatchRow[]> =>
  readAll(
    Row,
    select(db, queue, 'by_state')
      .select(Row.keyof().options)
      .where('state', 'in', IN_LINE)
      .where('refusal', 'is not', null),
  );

const Summary = Row.omit({ queue: true, attempts: true, returns: true });
export type BatchSummary = z.output<typeof Summary>;

/** What the planner needs of the batches in the line, up to number `upTo`, in no particular order. */
export const listBatchesInLine = (db: Sql, queue: string, upTo: number): Promise<BatchSummary[]> =>
  readAll(
    Summary,
    select(db, queue, 'by_state')
      .select(Summary.keyof().options)
      .where('state', 'in', IN_LINE)
      .where('n', '<=', upTo),
  );

/** The place of the last batch in the line, or 0 if the line is empty. */
export async function lastPlaceInLine(db: Sql, queue: string): Promise<number> {
  const { last } = await select(db, queue, 'by_state')
    .select(({ fn }) => fn.max<number | null>(fn.coalesce('place', 'n')).as('last'))
    .where('state', 'in', IN_LINE)
    .executeTakeFirstOrThrow();
  return last ?? 0;
}

/** Skips `skip` waiting batches after number `after`, and returns the next one's number. Stacked batches do not count. */
export async function nthWaitingBatch(
  db: Sql,
  queue: string,
  after: number,
  skip: number,
): Promise<number | undefined> {
  const row = await select(db, queue, 'by_state')
    .select('n')
    .where((eb) => eb.and({ state: 'waiting', requires: '[]' }))
    .where('n', '>', after)
    .orderBy('n')
    .limit(1)
    .offset(skip)
    .executeTakeFirst();
  return row?.n;
}

export async function lastWaitingBatchWithPriority(db: Sql, queue: string): Promise<number | undefined> {
  const row = await select(db, queue, 'by_priority')
    .select('n')
    .where('state', '=', 'waiting')
    .where('priority', '>', 0)
    .orderBy('n', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row?.n;
}

/** Deletes the batches below number `below` whose requests ended before `before`. */
export const deleteOldBatches = (db: Sql, queue: string, before: number, below: number): Promise<void> =>
  deleteInSteps(
    query(db)
      .deleteFrom('batches')
      .where('queue', '=', queue)
      .where('createdAt', '<', before)
      .where('n', '<', below)
      .where('state', 'in', ['merged', 'dropped'])
      .where(({ exists, selectFrom }) =>
        exists(
          selectFrom('requests')
            .select('requests.n')
            .whereRef('requests.queue', '=', 'batches.queue')
            .whereRef('requests.n', '=', 'batches.n')
            .where('requests.endedAt', '<', before),
        ),
      ),
  );
