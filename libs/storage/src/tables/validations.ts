import { Purpose, SLOT_STATUSES, ValidationStatus } from '@landq/contracts';
import { encoderOf, forceIndex, json, mustExist, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { type Key, type PageRange, query, readAll, readOne, readPageByStatus } from '../query';
import { deleteLogs } from './log-chunks';
import { deleteRunTests } from './run-tests';
import { RunColumns } from './runs';

const Covers = json(z.array(z.string()));

const Columns = RunColumns.extend({
  status: ValidationStatus,
  /** The number of the target's commit that it validates. */
  commitN: z.number(),
  purpose: Purpose,
  headSha: z.string(),
  /** The scopes that it tests. Null until the worker that starts it has asked git what changed. */
  covers: Covers.nullable(),
});
type Values = z.output<typeof Columns>;

const Row = z.discriminatedUnion('status', [
  Columns.extend({ status: z.literal('queued'), endedAt: z.null() }),
  Columns.extend({ status: z.enum(['running', 'stopping']), covers: Covers, endedAt: z.null() }),
  Columns.extend({ status: ValidationStatus.exclude([...SLOT_STATUSES]), endedAt: z.number() }),
]);
export type ValidationRow = z.output<typeof Row>;

export type ValidationPlan = Pick<
  Values,
  'commitN' | 'purpose' | 'headSha' | 'baseSha' | 'covers' | 'repeats'
>;

declare module '../query' {
  interface Tables {
    validations: TableOf<typeof Columns, 'refOnRemote'>;
  }
}

const encode = encoderOf(Columns);
const select = (db: Sql, queue: string, index?: string) =>
  query(db)
    .selectFrom(index ? forceIndex('validations', index) : 'validations')
    .where('queue', '=', queue);

export async function insertValidation(
  db: Sql,
  validation: ValidationPlan & Key & { createdAt: number },
): Promise<void> {
  await query(db)
    .insertInto('validations')
    .values(encode({ ...validation, status: 'queued' }))
    .execute();
}

export async function updateValidation(db: Sql, { queue, n }: Key, changes: Partial<Values>): Promise<void> {
  await query(db)
    .updateTable('validations')
    .set(encode(changes))
    .where((eb) => eb.and({ queue, n }))
    .execute();
}

export const findValidation = (db: Sql, queue: string, n: number): Promise<ValidationRow | undefined> =>
  readOne(Row, select(db, queue).selectAll().where('n', '=', n));

export const getValidation = async (db: Sql, queue: string, n: number): Promise<ValidationRow> =>
  mustExist(await findValidation(db, queue, n), 'validations', queue, n);

export const listOpenValidations = (db: Sql, queue: string): Promise<ValidationRow[]> =>
  readAll(Row, select(db, queue).selectAll().where('endedAt', 'is', null));

/** The validations of one commit, oldest first. */
export const listValidationsOf = (db: Sql, queue: string, commitN: number): Promise<ValidationRow[]> =>
  readAll(Row, select(db, queue).selectAll().where('commitN', '=', commitN).orderBy('n'));

/** The validations of the commits from number `commitN` on, oldest first. */
export const listValidationsFrom = (db: Sql, queue: string, commitN: number): Promise<ValidationRow[]> =>
  readAll(Row, select(db, queue).selectAll().where('commitN', '>=', commitN).orderBy('n'));

/** With no `statuses`, it lists validations of any status. */
export const listValidations = (
  db: Sql,
  queue: string,
  statuses: ValidationStatus[],
  range: PageRange,
): Promise<ValidationRow[]> =>
  readPageByStatus(statuses, range, (status) => {
    const rows = status ? select(db, queue, 'by_status').where('status', '=', status) : select(db, queue);
    return readAll(
      Row,
      rows.selectAll().where('n', '<', range.before).orderBy('n', 'desc').limit(range.limit),
    );
  });

/** The ended validations whose branch may still be on the remote. */
export const listSpentValidationBranches = (db: Sql, queue: string): Promise<Pick<Values, 'n' | 'ref'>[]> =>
  select(db, queue)
    .select(['n', 'ref'])
    .where('refOnRemote', '=', true)
    .where('endedAt', 'is not', null)
    .limit(200)
    .execute();

/** Deletes up to 500 validations that ended before `before`, of commits up to number `upTo`, with their logs. */
export async function deleteOldValidations(
  db: Sql,
  queue: string,
  before: number,
  upTo: number,
): Promise<void> {
  const rows = await select(db, queue)
    .select('n')
    .where('commitN', '<=', upTo)
    .where('endedAt', '<', before)
    .where('refOnRemote', '=', false)
    .limit(500)
    .execute();
  if (rows.length === 0) return;
  const numbers = rows.map(({ n }) => n);
  await deleteLogs(db, 'validation', queue, numbers);
  await deleteRunTests(db, 'validation', queue, numbers);
  await query(db).deleteFrom('validations').where('queue', '=', queue).where('n', 'in', numbers).execute();
}
