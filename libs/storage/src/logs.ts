import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { LIMITS } from '@landq/contracts';
import type { Sql } from '@landq/database';
import pLimit from 'p-limit';

const CHUNK_BYTES = 256 * 1024;
const READ_BYTES = 1024 * 1024;
const TAIL_BYTES = 2_000;

export const buildRun = (n: number): string => `build/${n}`;

/** Stores the last 10 MiB of one run's output. It never holds more than that, however fast the output comes. */
export class LogWriter {
  private unstored: Buffer[] = [];
  private unstoredBytes = 0;
  private total = 0;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly sql: Sql,
    private readonly queue: string,
    private readonly run: string,
  ) {}

  write(output: Buffer): void {
    this.unstored.push(output);
    this.unstoredBytes += output.length;
    this.total += output.length;
    while (this.unstoredBytes - (this.unstored[0]?.length ?? 0) >= LIMITS.logBytes) {
      this.unstoredBytes -= this.unstored.shift()?.length ?? 0;
    }
  }

  /** What it fails to store is kept for the next call. */
  flush(): Promise<void> {
    return this.inTurn(() => this.store());
  }

  private async store(): Promise<void> {
    if (this.unstoredBytes === 0) return;
    const key = [this.queue, this.run];
    const bytes = Buffer.concat(this.unstored);
    const end = this.total;
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
      const chunk = bytes.subarray(at, at + CHUNK_BYTES);
      await this.sql.run('REPLACE INTO log_chunks (queue, run, end_offset, bytes) VALUES (?)', [
        [...key, end - bytes.length + at + chunk.length, chunk],
      ]);
    }
    // More may have been written meanwhile, and some of what was just stored dropped.
    while (this.total - this.unstoredBytes < end) this.unstoredBytes -= this.unstored.shift()?.length ?? 0;
    if (end > LIMITS.logBytes) {
      await this.sql.run('DELETE FROM log_chunks WHERE queue = ? AND run = ? AND end_offset <= ?', [
        ...key,
        end - LIMITS.logBytes,
      ]);
    }
  }
}

async function logLength(sql: Sql, queue: string, run: string): Promise<number> {
  const [last] = await sql.rows<{ length: number | null }>(
    'SELECT MAX(end_offset) AS length FROM log_chunks WHERE queue = ? AND run = ?',
    [queue, run],
  );
  return last?.length ?? 0;
}

export interface LogPart {
  text: string;
  offset: number;
  nextOffset: number;
  /** Nothing more is stored yet. */
  atEnd: boolean;
}

/** Up to about 1 MiB from byte `from`, or from the oldest byte kept. A negative `from` counts from the end. */
export async function readLog(sql: Sql, queue: string, run: string, from: number): Promise<LogPart> {
  const length = await logLength(sql, queue, run);
  let offset = Math.max(from < 0 ? length + from : from, length - LIMITS.logBytes, 0);
  const chunks = await sql.rows<{ end: number; bytes: Buffer }>(
    `SELECT end_offset AS end, bytes FROM log_chunks
     WHERE queue = ? AND run = ? AND end_offset > ? AND end_offset <= ? ORDER BY end_offset`,
    [queue, run, offset, offset + READ_BYTES],
  );

  const parts: Buffer[] = [];
  let next = offset;
  for (const { end, bytes } of chunks) {
    const start = end - bytes.length;
    // A gap is output that was dropped unstored, so all before it is past keeping too.
    if (start > next) [parts.length, offset, next] = [0, start, start];
    parts.push(bytes.subarray(next - start));
    next = end;
  }
  const bytes = Buffer.concat(parts);
  // A character that is cut in two is left for the next read.
  const decoder = new StringDecoder();
  const text = decoder.write(bytes);
  const cut = decoder.end() ? bytes.length - bytes.findLastIndex((byte) => byte >= 0xc0) : 0;
  return { text, offset, nextOffset: next - cut, atEnd: next >= length };
}

/** The last lines, as plain text, for a reason that people and agents read. */
export async function logTail(sql: Sql, queue: string, run: string, lines = 15): Promise<string> {
  const { text } = await readLog(sql, queue, run, -TAIL_BYTES);
  return stripVTControlCharacters(text).trimEnd().split(/\r?\n/).slice(-lines).join('\n');
}
