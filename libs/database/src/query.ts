import {
  type Compilable,
  type CompiledQuery,
  type DatabaseConnection,
  type DeleteResult,
  type Dialect,
  DummyDriver,
  Kysely,
  MysqlAdapter,
  MysqlIntrospector,
  MysqlQueryCompiler,
  type QueryResult,
  type RawBuilder,
  sql,
} from 'kysely';
import type { Sql } from './sql';

/** The server's clock in milliseconds. Leases use it, since the workers' clocks may differ. */
export const serverNow = sql<number>`ROUND(UNIX_TIMESTAMP(NOW(3)) * 1000)`;

export const serverNowPlus = (ms: number): RawBuilder<number> => sql<number>`${serverNow} + ${ms}`;

const DELETE_STEP = 1_000;

/** Remembers each result, since the same few names are converted for every query and every row. */
function memoised(convert: (name: string) => string): (name: string) => string {
  const known = new Map<string, string>();
  return (name) => {
    let converted = known.get(name);
    if (converted === undefined) known.set(name, (converted = convert(name)));
    return converted;
  };
}

const snakeCase = memoised((name) =>
  name.replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
);
const camelCase = memoised((name) => name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase()));

/** Kysely's CamelCasePlugin does the same by copying each query's tree, which takes about 70 µs a query against 45 µs. */
class SnakeCaseCompiler extends MysqlQueryCompiler {
  protected override sanitizeIdentifier(name: string): string {
    return super.sanitizeIdentifier(snakeCase(name));
  }
}

function withCamelCaseKeys<Row>(row: Record<string, unknown>): Row {
  const converted: Record<string, unknown> = {};
  for (const name in row) converted[camelCase(name)] = row[name];
  return converted as Row;
}

/** Sends Kysely's queries through an `Sql`, which keeps the pools, the transactions and the kinds of fault. */
class SqlDriver extends DummyDriver {
  constructor(private readonly run: Sql['run']) {
    super();
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    return {
      executeQuery: async <Row>(query: CompiledQuery): Promise<QueryResult<Row>> => {
        const result = await this.run(query.sql, [...query.parameters]);
        if (Array.isArray(result)) return { rows: result.map(withCamelCaseKeys<Row>) };
        return { rows: [], insertId: BigInt(result.insertId), numAffectedRows: BigInt(result.affectedRows) };
      },
      streamQuery() {
        throw new Error('queries cannot be streamed');
      },
    };
  }
}

const builders = new WeakMap<Sql['run'], unknown>();

/** The query builder for a database or a transaction. Names are camelCase in code and snake_case in MySQL. */
export function queryOn<Tables>({ run }: Sql): Kysely<Tables> {
  if (!builders.has(run)) {
    const dialect: Dialect = {
      createDriver: () => new SqlDriver(run),
      createAdapter: () => new MysqlAdapter(),
      createQueryCompiler: () => new SnakeCaseCompiler(),
      createIntrospector: (db) => new MysqlIntrospector(db),
    };
    builders.set(run, new Kysely({ dialect }));
  }
  return builders.get(run) as Kysely<Tables>;
}

/** A table with an index hint. Kysely has no syntax for hints, so the result is typed as the table's name. */
export const forceIndex = <Table extends string>(table: Table, index: string): Table =>
  sql`${sql.table(table)} FORCE INDEX (${sql.id(index)})` as unknown as Table;

/** Runs an INSERT, and returns false if a unique key already holds the row. */
export async function insertOnce(db: Sql, insert: Compilable): Promise<boolean> {
  const query = insert.compile();
  return (await db.insertOnce(query.sql, [...query.parameters])) !== null;
}

/** Repeats a DELETE with a limit until no row is left, so that it never holds many locks at once. */
export async function deleteInSteps(deletion: {
  limit(rows: number): { executeTakeFirstOrThrow(): Promise<DeleteResult> };
}): Promise<void> {
  const step = deletion.limit(DELETE_STEP);
  while ((await step.executeTakeFirstOrThrow()).numDeletedRows === BigInt(DELETE_STEP));
}

/** For a row that must exist, since another row or a message names it. */
export function mustExist<Row>(row: Row | undefined, table: string, ...key: (string | number)[]): Row {
  if (row === undefined) throw new Error(`${table} has no row ${key.join('/')}`);
  return row;
}
