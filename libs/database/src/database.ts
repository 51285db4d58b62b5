import { EventEmitter } from 'node:events';
import { TransientFault, UserError } from '@landq/faults';
import { type Connection, createConnection, createPool, type Pool, type PoolOptions } from 'mysql2/promise';
import { driverCode, throwAsFault } from './errors';
import { namedLocks, type TryLock } from './named-locks';
import { type Sql, sqlOn } from './sql';
import { connectionOptions } from './tls';

export interface Tx extends Sql {
  /** Emits on the database's `committed` once this transaction has committed. */
  afterCommit(event: string, detail: unknown): void;
}

export interface Database extends Sql {
  name: string;
  committed: EventEmitter;
  /** `work` runs again after a deadlock, so it must have no effect outside `tx`. */
  transaction<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
  /** A transaction that renews leases. It has its own connections, so that other work cannot make a lease lapse. */
  renewal<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
  /** Reads one consistent state, taking no locks. */
  consistently<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
  /** Runs `work` on one connection, for session state such as a named lock. */
  session<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
  /** A lock is in no table, so a restore does not touch it. It is freed if its process dies or is silent for 8 s. */
  tryLock: TryLock;
  /** From now on, a new connection is used only if `check` does not throw on it. */
  checkConnections(check: (sql: Sql) => Promise<void>): void;
  /** Throws if the server does not respond. */
  ping(): Promise<void>;
  close(): Promise<void>;
}

// READ COMMITTED, because under the default a read that follows a row lock can still be stale.
const SESSION_SETTINGS = [
  'SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED',
  "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00'",
];
// A worker that freezes or loses its machine would hold its locks for hours, so the server disconnects it.
const IDLE_LIMIT = 'wait_timeout = 8';
const TRANSACTION_SETTINGS = [...SESSION_SETTINGS, `SET SESSION autocommit = 0, ${IDLE_LIMIT}`];
/** The pool must close an idle connection before the server does. mysql2 does so only if `maxIdle` is below the limit. */
const TRANSACTION_POOL = { connectionLimit: 8, maxIdle: 7, idleTimeout: 4_000, gracefulEnd: true };
const LOCK_SETTINGS = [`SET SESSION ${IDLE_LIMIT}`];
const SMALL_POOL = { ...TRANSACTION_POOL, connectionLimit: 2, maxIdle: 1 };
const DEADLOCK_TRIES = 8;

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
  const pool = createPool(connectionOptions(server.href));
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
  const pool = createPool({ ...connectionOptions(url), charset: 'utf8mb4', trace: false, ...options });
  pool.pool.on('connection', (connection) => {
    // If a setting fails, the connection's first real query fails too and reports the fault.
    for (const statement of settings) connection.query(statement, (error) => error && connection.destroy());
  });
  return pool;
}

/** Opens a connection outside the pools, for work that takes longer than they allow. The caller ends it. */
export async function connectAlone(url: string): Promise<Connection> {
  const connection = await createConnection({ ...connectionOptions(url), charset: 'utf8mb4' }).catch(
    throwAsFault,
  );
  // A connection that breaks between two statements fails the next.
  return connection.on('error', () => undefined);
}

/** The pool wraps a connection anew for each use. Keeping its `Sql` also keeps its query builder. */
const sqlOfConnection = new WeakMap<object, Sql>();

async function useConnection<T>(
  pool: Pool,
  check: (sql: Sql) => Promise<void>,
  work: (sql: Sql) => Promise<T>,
): Promise<T> {
  const connection = await pool.getConnection().catch(throwAsFault);
  const known = sqlOfConnection.get(connection.connection);
  const sql = known ?? sqlOn(connection);
  try {
    // Without autocommit the check begins a transaction, which is not the caller's.
    if (!known) await check(sql).then(() => sql.run('ROLLBACK'));
    sqlOfConnection.set(connection.connection, sql);
    const result = await work(sql);
    connection.release();
    return result;
  } catch (error) {
    // The connection may be dead or still inside a transaction, so it must not go back to the pool.
    if (error instanceof TransientFault) connection.destroy();
    else connection.release();
    throw error;
  }
}

export async function openDatabase(url: string): Promise<Database> {
  const name = databaseName(url);
  await createIfMissing(url, name);
  const plain = openPool(url, { connectionLimit: 6 }, SESSION_SETTINGS);
  // With a pool of their own, transactions need no BEGIN, and those that wait for a lock do not block readers.
  const transactions = openPool(url, TRANSACTION_POOL, TRANSACTION_SETTINGS);
  const locks = openPool(url, SMALL_POOL, LOCK_SETTINGS);
  const renewals = openPool(url, SMALL_POOL, TRANSACTION_SETTINGS);
  const pools = [plain, transactions, locks, renewals];
  const committed = new EventEmitter();
  let check: (sql: Sql) => Promise<void> = async () => undefined;
  const withConnection = <T>(pool: Pool, work: (sql: Sql) => Promise<T>): Promise<T> =>
    useConnection(pool, check, work);
  const sqlOnPool = (pool: Pool): Sql => ({
    rows: (text, params) => withConnection(pool, (sql) => sql.rows(text, params)),
    run: (text, params) => withConnection(pool, (sql) => sql.run(text, params)),
    insertOnce: (text, params) => withConnection(pool, (sql) => sql.insertOnce(text, params)),
  });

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
        return await withConnection(transactions, (sql) => tryTransaction(sql, work));
      } catch (error) {
        if (driverCode(error) !== 'ER_LOCK_DEADLOCK' || tries === DEADLOCK_TRIES) throw error;
      }
    }
  }

  const consistently = <T>(work: (sql: Sql) => Promise<T>): Promise<T> =>
    withConnection(transactions, async (sql) => {
      await sql.run('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ');
      return tryTransaction(sql, work);
    });

  return {
    ...sqlOnPool(plain),
    name,
    committed,
    transaction,
    renewal: (work) => withConnection(renewals, (sql) => tryTransaction(sql, work)),
    consistently,
    session: (work) => withConnection(plain, work),
    tryLock: namedLocks(name, sqlOnPool(locks)),
    checkConnections: (given) => void (check = given),
    ping: async () => void (await plain.query('SELECT 1').catch(throwAsFault)),
    close: async () => void (await Promise.allSettled(pools.map((pool) => pool.end()))),
  };
}
