import { AGENT_LIMITS } from '@landq/contracts';
import pLimit from 'p-limit';

/**
 * A model streams a word at a time, so text is collected for this long to avoid a transaction for each word.
 */
const FLUSH_MS = 50;

/** Gathers what a process streams, and stores it piece by piece, in order. */
export class ReplyBuffer {
  private text = '';
  private storedLength = 0;
  private timer?: NodeJS.Timeout;
  private readonly oneAtATime = pLimit(1);

  constructor(private readonly store: (text: string, offset: number) => Promise<unknown>) {}

  add(text: string): void {
    if (this.text.length > AGENT_LIMITS.replyLength) return;
    this.text += text;
    // If this flush fails, the text stays in the buffer. The flush at the end of the turn reports any lasting
    // fault.
    this.timer ??= setTimeout(() => void this.flush().catch(() => undefined), FLUSH_MS);
  }

  flush(): Promise<void> {
    return this.oneAtATime(async () => {
      clearTimeout(this.timer);
      this.timer = undefined;
      const piece = this.text.slice(this.storedLength);
      if (piece) await this.store(piece, this.storedLength);
      this.storedLength += piece.length;
    });
  }
}
