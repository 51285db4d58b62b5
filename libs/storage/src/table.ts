import { encoderOf, queryOn, type Sql } from '@landq/database';
import type { Insertable, Selectable, SelectQueryBuilder } from 'kysely';
import type { z } from 'zod';
import { readOne, type Tables } from './query';

/** A row to insert. It may leave out the same columns as Kysely's view of the table allows. */
type NewRow<Stored, Row> = { [Column in keyof Insertable<Stored>]: Row[Column & keyof Row] };

/** The plain statements on one table. `match` gives the values that some of a row's columns must have. */
interface Table<Name extends keyof Tables, Row> {
  /** Selects whole rows. Further conditions and an order may be added. */
  select(db: Sql, match: Partial<Row>): SelectQueryBuilder<Tables, Name, Selectable<Tables[Name]>>;
  find(db: Sql, match: Partial<Row>): Promise<Row | undefined>;
  insert(db: Sql, rows: NewRow<Tables[Name], Row>[]): Promise<void>;
  update(db: Sql, match: Partial<Row>, changes: Partial<Row>): Promise<void>;
  delete(db: Sql, match: Partial<Row>): Promise<void>;
}

/** Kysely cannot check a query whose table is a type parameter, so `Table` checks the arguments instead. */
const untyped = queryOn<Record<string, Record<string, unknown>>>;

/** Kysely's own `and` skips an undefined value, which would widen the match. Here such a value matches no row. */
const matching = <Query extends { where(column: string, op: '=', value: unknown): Query }>(
  rows: Query,
  match: object,
): Query => Object.entries(match).reduce((left, [column, value]) => left.where(column, '=', value), rows);

export function defineTable<Name extends keyof Tables, Columns extends z.ZodObject>(
  name: Name,
  columns: Columns,
): Table<Name, z.output<Columns>> {
  const encode = encoderOf<z.ZodObject>(columns);
  const select = (db: Sql, match: object) =>
    matching(untyped(db).selectFrom<string>(name).selectAll(), match);
  return {
    select: (db, match) => select(db, match) as never,
    find: (db, match) => readOne(columns, select(db, match)) as Promise<z.output<Columns> | undefined>,
    async insert(db, rows) {
      if (rows.length > 0) await untyped(db).insertInto<string>(name).values(rows.map(encode)).execute();
    },
    async update(db, match, changes) {
      await matching(untyped(db).updateTable<string>(name).set(encode(changes)), match).execute();
    },
    async delete(db, match) {
      await matching(untyped(db).deleteFrom<string>(name), match).execute();
    },
  };
}
