import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { LIMITS } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { deleteLogChunksUpTo, listLogChunks, logLengths, type Key, storeLogChunk } from '@landq/storage';
import pLimit from 'p-limit';
import { logExcerptOf } from './excerpts';

const CHUNK_BYTES = 256 * 1024;
const READ_BYTES = 1024 * 1024;
const TAIL_BYTES = 2_000;
const TAIL_LINES = 15;

/** Stores the last 10 MiB of one job's output. It never holds more than that, however fast the output comes. */
export class LogWriter {
  private unstored: Buffer[] = [];
  private unstoredBytes = 0;
  private total = 0;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly db: Sql,
    private readonly job: Key,
  ) {}

  write(output: Buffer): void {
    this.unstored.push(output);
    this.unstoredBytes += output.length;
    this.total += output.length;
    while (this.unstoredBytes - (this.unstored[0]?.length ?? 0) >= LIMITS.logBytes) {
      this.unstoredBytes -= this.unstored.shift()?.length ?? 0;
    }
  }

  /** Output that could not be stored is kept for the next call. */
  flush(): Promise<void> {
    return this.inTurn(() => this.store());
  }

  private async store(): Promise<void> {
    if (this.unstoredBytes === 0) return;

    const bytes = Buffer.concat(this.unstored);
    const end = this.total;
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
      const chunk = bytes.subarray(at, at + CHUNK_BYTES);
      const endOffset = end - bytes.length + at + chunk.length;
      await storeLogChunk(this.db, this.job, { endOffset, bytes: chunk });
    }
    // During the writes, more output may have arrived and pushed some of the stored part out of the buffer.
    while (this.total - this.unstoredBytes < end) this.unstoredBytes -= this.unstored.shift()?.length ?? 0;
    if (end > LIMITS.logBytes) await deleteLogChunksUpTo(this.db, this.job, end - LIMITS.logBytes);
  }
}

export interface LogPart {
  text: string;
  offset: number;
  nextOffset: number;
  /** Nothing more is stored yet. */
  atEnd: boolean;
}

/** Up to about 1 MiB from byte `from`, or from the oldest byte kept. A negative `from` counts from the end. */
export async function readLog(db: Sql, job: Key, from: number): Promise<LogPart> {
  const length = (await logLengths(db, job.queue, [job.n])).get(job.n) ?? 0;
  let offset = Math.max(from < 0 ? length + from : from, length - LIMITS.logBytes, 0);
  const chunks = await listLogChunks(db, job, offset, offset + READ_BYTES);

  const parts: Buffer[] = [];
  let next = offset;
  for (const { endOffset: end, bytes } of chunks) {
    const start = end - bytes.length;
    // A gap means that output was dropped for being over the limit, so everything before the gap is too old as well.
    if (start > next) {
      parts.length = 0;
      offset = next = start;
    }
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
export async function logTail(db: Sql, job: Key, lines = TAIL_LINES): Promise<string> {
  const { text } = await readLog(db, job, -TAIL_BYTES);
  return stripVTControlCharacters(text).trimEnd().split(/\r?\n/).slice(-lines).join('\n');
}

const SEARCHED_BYTES = 256 * 1024;

/** The lines of a log that best say why its job failed. */
export async function logExcerpt(db: Sql, job: Key): Promise<string> {
  const { text } = await readLog(db, job, -SEARCHED_BYTES);
  return logExcerptOf(stripVTControlCharacters(text), TAIL_LINES);
}
