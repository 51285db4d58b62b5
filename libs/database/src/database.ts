import { EventEmitter } from 'node:events';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import {
  createPool,
  type Pool,
  type PoolConnection,
  type PoolOptions,
  type ResultSetHeader,
} from 'mysql2/promise';

export interface Sql {
  rows<Row>(sql: string, params?: unknown[]): Promise<Row[]>;
  run(sql: string, params?: unknown[]): Promise<ResultSetHeader>;
  /** Runs an INSERT, and answers null where a unique key already holds the row. */
  insertOnce(sql: string, params?: unknown[]): Promise<ResultSetHeader | null>;
}

export interface Tx extends Sql {
  /** Emits on the database's `committed` once this transaction has committed. */
  afterCommit(event: string, detail: unknown): void;
}

export interface Database extends Sql {
  name: string;
  committed: EventEmitter;
  /** `work` runs again after a deadlock, so it must have no effect outside `tx`. */
  transaction<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
  /** Reads one consistent state, taking no locks. */
  consistently<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
  /** Lends one connection, for session state such as a named lock. */
  session<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** The server's clock in milliseconds. Leases use it, since the workers' clocks may differ. */
export const NOW_MS = 'ROUND(UNIX_TIMESTAMP(NOW(3)) * 1000)';

// READ COMMITTED, because under the default a read that follows a row lock can still be stale.
const SESSION_SETTINGS = [
  'SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED',
  "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00'",
];
// A worker that freezes, or whose machine vanishes, would hold its queue's lock for hours. The server cuts it off.
const TRANSACTION_SETTINGS = [...SESSION_SETTINGS, 'SET SESSION autocommit = 0, wait_timeout = 8'];
/** So that the pool lets go of an idle connection before the server does. It only looks when `maxIdle` is lower. */
const TRANSACTION_POOL = { connectionLimit: 8, maxIdle: 7, idleTimeout: 4_000, gracefulEnd: true };
const DEADLOCK_TRIES = 8;
const WRONG_STATEMENT =
  /^ER_(PARSE_ERROR|BAD_FIELD|NO_DEFAULT|NET_PACKET_TOO_LARGE|TRUNCATED_WRONG|CHECK_CONSTRAINT)/;

interface DriverError extends Error {
  code?: string;
  sqlState?: string;
}

const driverCode = (error: unknown): string | undefined =>
  ((error as Error).cause as DriverError | undefined)?.code;

/** Only a wrong statement or wrong data lasts; all else is the server's state. The SQL text is left out of logs. */
function classify(error: DriverError): never {
  const lasting = /^(2[123]|45)/.test(error.sqlState ?? '') || WRONG_STATEMENT.test(error.code ?? '');
  const cause = { code: error.code };
  throw lasting
    ? new Error(`MySQL refused a statement: ${error.message}`, { cause })
    : new TransientFault(`MySQL is not available: ${messageOf(error)}`, { cause });
}

function sqlOn(connection: Pool | PoolConnection): Sql {
  const query = async <T>(sql: string, params?: unknown[]): Promise<T> =>
    (await connection.query(sql, params).catch(classify))[0] as T;
  return {
    rows: query,
    run: query,
    insertOnce: (sql, params) =>
      query<ResultSetHeader>(sql, params).catch((error: unknown) => {
        if (driverCode(error) === 'ER_DUP_ENTRY') return null;
        throw error;
      }),
  };
}

function databaseName(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^(mysql|mariadb):$/.test(parsed.protocol) || parsed.pathname.length < 2) {
    throw new UserError(
      'bad-setting',
      'LANDQ_MYSQL_URL must look like mysql://USER:PASSWORD@HOST:3306/DATABASE',
    );
  }
  return decodeURIComponent(parsed.pathname.slice(1));
}

async function createIfMissing(url: string, name: string): Promise<void> {
  const server = new URL(url);
  server.pathname = '';
  const pool = createPool({ uri: server.href });
  const sql = sqlOn(pool);
  try {
    // Asked first, because a user with rights on one database alone may not run CREATE at all.
    const found = await sql.rows('SELECT 1 FROM information_schema.schemata WHERE schema_name = ?', [name]);
    if (found.length === 0) await sql.run('CREATE DATABASE IF NOT EXISTS ?? CHARACTER SET utf8mb4', [name]);
  } finally {
    await pool.end().catch(() => undefined);
  }
}

function openPool(url: string, options: PoolOptions, settings: string[]): Pool {
  const pool = createPool({ uri: url, charset: 'utf8mb4', trace: false, ...options });
  pool.pool.on('connection', (connection) => {
    // Its first real query then fails, which reports it.
    for (const statement of settings) connection.query(statement, (error) => error && connection.destroy());
  });
  return pool;
}

async function lend<T>(pool: Pool, work: (sql: Sql) => Promise<T>): Promise<T> {
  const connection = await pool.getConnection().catch(classify);
  try {
    const result = await work(sqlOn(connection));
    connection.release();
    return result;
  } catch (error) {
    // It may be dead, or still inside a transaction, and the pool would lend it out again.
    if (error instanceof TransientFault) connection.destroy();
    else connection.release();
    throw error;
  }
}

export async function openDatabase(url: string): Promise<Database> {
  const name = databaseName(url);
  await createIfMissing(url, name);
  const plain = openPool(url, { connectionLimit: 6 }, SESSION_SETTINGS);
  // A pool of their own saves each its BEGIN, and those that wait for a lock keep no reader waiting.
  const transactions = openPool(url, TRANSACTION_POOL, TRANSACTION_SETTINGS);
  const committed = new EventEmitter();

  async function tryTransaction<T>(sql: Sql, work: (tx: Tx) => Promise<T>): Promise<T> {
    const effects: [string, unknown][] = [];
    let result: T;
    try {
      result = await work({ ...sql, afterCommit: (event, detail) => effects.push([event, detail]) });
      await sql.run('COMMIT');
    } catch (error) {
      await sql.run('ROLLBACK').catch(() => undefined);
      throw error;
    }
    for (const [event, detail] of effects) committed.emit(event, detail);
    return result;
  }

  async function transaction<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        return await lend(transactions, (sql) => tryTransaction(sql, work));
      } catch (error) {
        if (driverCode(error) !== 'ER_LOCK_DEADLOCK' || tries === DEADLOCK_TRIES) throw error;
      }
    }
  }

  const consistently = <T>(work: (sql: Sql) => Promise<T>): Promise<T> =>
    lend(transactions, async (sql) => {
      await sql.run('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ');
      return tryTransaction(sql, work);
    });

  return {
    ...sqlOn(plain),
    name,
    committed,
    transaction,
    consistently,
    session: (work) => lend(plain, work),
    close: async () => void (await Promise.allSettled([plain.end(), transactions.end()])),
  };
}
