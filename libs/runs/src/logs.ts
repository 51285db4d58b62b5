import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { LIMITS } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { LogWriter } from '@landq/executor';
import { deleteLogChunksUpTo, listLogChunks, logLengths, type Key, storeLogChunk } from '@landq/storage';
import { logExcerptOf } from './excerpts';

const READ_BYTES = 1024 * 1024;
const TAIL_BYTES = 2_000;
const TAIL_LINES = 15;

/** Stores a piece of a job's output, and deletes what that pushes out of the last 10 MiB. */
export async function appendLog(db: Sql, job: Key, endOffset: number, bytes: Buffer): Promise<void> {
  await storeLogChunk(db, job, { endOffset, bytes });
  if (endOffset > LIMITS.logBytes) await deleteLogChunksUpTo(db, job, endOffset - LIMITS.logBytes);
}

export const logWriterFor = (db: Sql, job: Key): LogWriter =>
  new LogWriter((endOffset, bytes) => appendLog(db, job, endOffset, bytes));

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
