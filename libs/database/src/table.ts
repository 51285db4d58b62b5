import type { Sql } from './database';

type Field<Row> = keyof Row & string;

/** Maps one table's rows to objects. The conditions stay plain SQL at each call site. */
export interface Table<Row> {
  /** `clause` is all that follows the table's name. */
  select(sql: Sql, clause: string, params?: unknown[]): Promise<Row[]>;
  pick<F extends Field<Row>>(
    sql: Sql,
    fields: F[],
    clause: string,
    params?: unknown[],
  ): Promise<Pick<Row, F>[]>;
  find(sql: Sql, ...key: unknown[]): Promise<Row | undefined>;
  /** As `find`, for a row that must exist. */
  get(sql: Sql, ...key: unknown[]): Promise<Row>;
  /** Fields left out take the column's default. Every row names the same fields. */
  insert(sql: Sql, ...rows: Partial<Row>[]): Promise<void>;
  /** Changes the stored row and the object alike. */
  update(sql: Sql, row: Row, patch: Partial<Row>): Promise<void>;
}

const columnOf = (field: string): string => field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const fieldOf = (column: string): string =>
  column.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

/** `json` fields are TEXT columns: the two servers' JSON types differ in depth, key order and what they accept. */
export function table<Row extends object>(
  name: string,
  { key, json = [], flags = [] }: { key: Field<Row>[]; json?: Field<Row>[]; flags?: Field<Row>[] },
): Table<Row> {
  const byKey = `WHERE ${key.map((field) => `\`${columnOf(field)}\` = ?`).join(' AND ')}`;

  const encode = (field: string, value: unknown): unknown =>
    value !== null && value !== undefined && json.includes(field as Field<Row>)
      ? JSON.stringify(value)
      : value;

  function decoderOf(field: Field<Row>): (value: unknown) => unknown {
    if (json.includes(field)) return (value) => JSON.parse(value as string) as unknown;
    return flags.includes(field) ? Boolean : (value) => value;
  }

  async function read<T>(sql: Sql, columns: string, clause: string, params?: unknown[]): Promise<T[]> {
    const stored = await sql.rows<Record<string, unknown>>(
      `SELECT ${columns} FROM ${name} ${clause}`,
      params,
    );
    const readers = Object.keys(stored[0] ?? {}).map((column) => {
      const field = fieldOf(column) as Field<Row>;
      return { column, field, decode: decoderOf(field) };
    });
    return stored.map((values) => {
      const row: Record<string, unknown> = {};
      for (const { column, field, decode } of readers) row[field] = decode(values[column]);
      return row as T;
    });
  }

  const find = async (sql: Sql, ...values: unknown[]): Promise<Row | undefined> =>
    (await read<Row>(sql, '*', byKey, values))[0];

  return {
    select: (sql, clause, params) => read(sql, '*', clause, params),
    pick: (sql, fields, clause, params) =>
      read(sql, fields.map((field) => `\`${columnOf(field)}\``).join(', '), clause, params),
    find,
    async get(sql, ...values) {
      const row = await find(sql, ...values);
      if (!row) throw new Error(`${name} has no row ${values.join('/')}`);
      return row;
    },
    async insert(sql, ...rows) {
      if (!rows[0]) return;
      const fields = Object.keys(rows[0]) as Field<Row>[];
      const values = rows.map((row) => fields.map((field) => encode(field, row[field])));
      await sql.run(`INSERT INTO ${name} (??) VALUES ?`, [fields.map(columnOf), values]);
    },
    async update(sql, row, patch) {
      const entries = Object.entries(patch);
      const assignments = entries.map(([field]) => `\`${columnOf(field)}\` = ?`).join(', ');
      const values = entries.map(([field, value]) => encode(field, value));
      await sql.run(`UPDATE ${name} SET ${assignments} ${byKey}`, [
        ...values,
        ...key.map((field) => row[field]),
      ]);
      Object.assign(row, patch);
    },
  };
}

const DELETE_STEP = 1_000;

/** `rows` is a table and its conditions. Each step commits, so that it never holds many locks. */
export async function deleteInSteps(sql: Sql, rows: string, params: unknown[]): Promise<void> {
  while ((await sql.run(`DELETE FROM ${rows} LIMIT ${DELETE_STEP}`, params)).affectedRows === DELETE_STEP);
}
