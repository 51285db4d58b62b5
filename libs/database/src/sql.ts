import type { Connection, ResultSetHeader } from 'mysql2/promise';
import { driverCode, throwAsFault } from './errors';

/** Somewhere to run statements: the database or one transaction. Queries are built on it with `queryOn`. */
export interface Sql {
  rows<Row>(sql: string, params?: unknown[]): Promise<Row[]>;
  run(sql: string, params?: unknown[]): Promise<ResultSetHeader>;
  /** Runs an INSERT, and returns null if a unique key already holds the row. */
  insertOnce(sql: string, params?: unknown[]): Promise<ResultSetHeader | null>;
}

export function sqlOn(connection: Connection): Sql {
  const query = async <T>(sql: string, params?: unknown[]): Promise<T> =>
    (await connection.query(sql, params).catch(throwAsFault))[0] as T;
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
