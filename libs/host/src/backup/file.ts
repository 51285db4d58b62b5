import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { DumpLine } from '@landq/database';
import { messageOf, UserError } from '@landq/faults';

// A backup is a gzip file with one JSON value a line. gzip's checksum shows whether it is whole.

/** Only its owner may read the file, and it replaces an older one only once it is whole. */
export async function writeBackup(file: string, lines: AsyncIterable<DumpLine>): Promise<void> {
  const draft = `${file}.${process.pid}.partial`;
  async function* text(): AsyncGenerator<string> {
    for await (const line of lines) yield `${JSON.stringify(line)}\n`;
  }
  try {
    await pipeline(text, createGzip(), createWriteStream(draft, { mode: 0o600, flags: 'wx', flush: true }));
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    const isOfFile = (error as NodeJS.ErrnoException).syscall !== undefined;
    throw isOfFile ? new UserError('bad-file', `Cannot write ${file}: ${messageOf(error)}`) : error;
  }
}

export async function* readBackup(file: string): AsyncGenerator<DumpLine> {
  const input = createGunzip();
  // A failure to read also ends `input` with that error.
  pipeline(createReadStream(file), input).catch(() => undefined);
  try {
    for await (const line of createInterface({ input })) yield DumpLine.parse(JSON.parse(line));
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).syscall
      ? messageOf(error)
      : 'it is damaged, or `landq backup` did not write it';
    throw new UserError('bad-file', `Cannot read ${file}: ${cause}.`);
  } finally {
    input.destroy();
  }
}
