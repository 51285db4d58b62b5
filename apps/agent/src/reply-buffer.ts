import { type ActivityItem, AGENT_LIMITS } from '@landq/contracts';
import pLimit from 'p-limit';

/** A model streams a word at a time, so its output is collected for this long to avoid a transaction for each word. */
const FLUSH_MS = 50;

/** Gathers what a process says and does, and stores it piece by piece, in order. */
export class ReplyBuffer {
  private unstoredText = '';
  private storedLength = 0;
  private readonly unstoredItems = new Map<string, ActivityItem>();
  private timer?: NodeJS.Timeout;
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly store: (text: string, offset: number, items: ActivityItem[]) => Promise<unknown>,
  ) {}

  addText(text: string): void {
    if (this.storedLength + this.unstoredText.length > AGENT_LIMITS.replyLength) return;
    this.unstoredText += text;
    this.flushSoon();
  }

  addItem(item: ActivityItem): void {
    this.unstoredItems.set(item.id, item);
    this.flushSoon();
  }

  flush(): Promise<void> {
    return this.oneAtATime(async () => {
      clearTimeout(this.timer);
      this.timer = undefined;
      const [piece, items] = [this.unstoredText, [...this.unstoredItems.values()]];
      if (piece || items.length > 0) await this.store(piece, this.storedLength, items);
      this.storedLength += piece.length;
      this.unstoredText = this.unstoredText.slice(piece.length);
      for (const item of items)
        if (this.unstoredItems.get(item.id) === item) this.unstoredItems.delete(item.id);
    });
  }

  /** If this flush fails, the buffer keeps its content. The flush at the end of the turn reports any lasting fault. */
  private flushSoon(): void {
    this.timer ??= setTimeout(() => void this.flush().catch(() => undefined), FLUSH_MS);
  }
}
