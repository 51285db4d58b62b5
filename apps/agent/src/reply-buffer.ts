import { AGENT_LIMITS } from '@landq/contracts';
import pLimit from 'p-limit';

/** A model streams a word at a time, which is far too often for a transaction. */
const GATHER_MS = 50;

/** Gathers what a process streams, and stores it piece by piece, in order. */
export class ReplyBuffer {
  private text = '';
  private stored = 0;
  private timer?: NodeJS.Timeout;
  private readonly inTurn = pLimit(1);

  constructor(private readonly store: (text: string, offset: number) => Promise<unknown>) {}

  add(text: string): void {
    if (this.text.length > AGENT_LIMITS.replyLength) return;
    this.text += text;
    // What cannot be stored now is kept for the last flush, which reports the fault.
    this.timer ??= setTimeout(() => void this.flush().catch(() => undefined), GATHER_MS);
  }

  flush(): Promise<void> {
    return this.inTurn(async () => {
      clearTimeout(this.timer);
      this.timer = undefined;
      const piece = this.text.slice(this.stored);
      if (piece) await this.store(piece, this.stored);
      this.stored += piece.length;
    });
  }
}
