import { LIMITS } from '@landq/contracts';
import pLimit from 'p-limit';

export const LOG_CHUNK_BYTES = 256 * 1024;
export const LOG_FLUSH_MS = 250;

/** Stores the last 10 MiB of one job's output. It never holds more than that, however fast the output comes. */
export class LogWriter {
  private unstored: Buffer[] = [];
  private unstoredBytes = 0;
  private total = 0;
  private readonly inTurn = pLimit(1);

  /** `storeChunk` gets the position, in the whole log, just past the chunk's last byte. */
  constructor(private readonly storeChunk: (endOffset: number, bytes: Buffer) => Promise<void>) {}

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
    for (let at = 0; at < bytes.length; at += LOG_CHUNK_BYTES) {
      const chunk = bytes.subarray(at, at + LOG_CHUNK_BYTES);
      const endOffset = end - bytes.length + at + chunk.length;
      await this.storeChunk(endOffset, chunk);
    }
    // During the writes, more output may have arrived and pushed some of the stored part out of the buffer.
    while (this.total - this.unstoredBytes < end) this.unstoredBytes -= this.unstored.shift()?.length ?? 0;
  }
}
