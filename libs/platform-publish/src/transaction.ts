/** What publishing needs of the caller's MySQL transaction. A `Tx` of `@landq/database` is one. */
export interface Transaction {
  rows<Row>(sql: string, params?: unknown[]): Promise<Row[]>;
  /** Runs an INSERT, and returns null if a unique key already holds the row. */
  insertOnce(sql: string, params?: unknown[]): Promise<{ insertId: number } | null>;
  /** Emits an event once the transaction has committed. */
  afterCommit(event: string, detail: unknown): void;
}
