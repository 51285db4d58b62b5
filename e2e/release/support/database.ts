import { randomBytes } from 'node:crypto';
import { type Connection, createConnection, escape, escapeId, type SqlValue } from 'mysql2/promise';

export interface ServerUrls {
  mysqlUrl: string;
  redisUrl: string;
}

/** The servers that Jest's global set-up has started. */
export const testServers = (): ServerUrls => ({
  mysqlUrl: String(process.env.LANDQ_TEST_MYSQL_URL),
  redisUrl: String(process.env.LANDQ_TEST_REDIS_URL),
});

/** A database with no tables at first, reached without any of landq's code. */
export class EmptyDatabase {
  private constructor(
    readonly url: string,
    private readonly name: string,
    private readonly connection: Connection,
  ) {}

  static async create(serverUrl: string): Promise<EmptyDatabase> {
    const name = `landq_pin_${randomBytes(6).toString('hex')}`;
    const url = new URL(serverUrl);
    url.pathname = '';
    const connection = await createConnection({
      uri: url.href,
      charset: 'utf8mb4',
      multipleStatements: true,
    });
    await connection.query(`CREATE DATABASE ${name} CHARACTER SET utf8mb4; USE ${name}`);
    url.pathname = name;
    return new EmptyDatabase(url.href, name, connection);
  }

  async query<Row = Record<string, unknown>>(sql: string): Promise<Row[]> {
    return (await this.connection.query(sql))[0] as Row[];
  }

  async tables(): Promise<string[]> {
    return (await this.query('SHOW TABLES')).map((row) => String(Object.values(row)[0])).sort();
  }

  /** The server's own definition of each table, by name. */
  async definitions(): Promise<Record<string, string>> {
    const definitions: Record<string, string> = {};
    for (const table of await this.tables()) {
      const [row] = await this.query(`SHOW CREATE TABLE ${escapeId(table)}`);
      definitions[table] = String(row?.['Create Table']).replace(/ AUTO_INCREMENT=\d+/, '');
    }
    return definitions;
  }

  /** SQL that makes every table and row again, on MariaDB or MySQL. */
  async dump(): Promise<string> {
    const statements = [];
    for (const [table, definition] of Object.entries(await this.definitions())) {
      const rows = await this.query<Record<string, SqlValue>>(`SELECT * FROM ${escapeId(table)}`);
      if (rows.length === 0) throw new Error(`The table ${table} has no row to pin.`);
      const values = rows.map((row) => `(${escape(Object.values(row))})`);
      statements.push(`${definition};`, `INSERT INTO ${escapeId(table)} VALUES\n${values.join(',\n')};\n`);
    }
    return statements.join('\n');
  }

  async drop(): Promise<void> {
    await this.query(`DROP DATABASE ${this.name}`);
    await this.connection.end();
  }
}
