import { once } from 'node:events';
import type { Command, CommandResult } from '@landq/processes';

export type StepOptions = Pick<Command, 'timeoutMs' | 'onOutput'> & { signal: AbortSignal };

interface Shared {
  done: Promise<CommandResult>;
  controller: AbortController;
  waiters: Set<StepOptions>;
  /** The end of its output, for a waiter that joins late. */
  recentOutput: Buffer;
}

type Start = (options: StepOptions) => Promise<CommandResult>;

const RECENT_BYTES = 64 * 1024;

/** Runs one command for all who ask for the same key while it is under way. */
export class SharedCommands {
  private readonly underWay = new Map<string, Shared>();

  /** Waits for the command of `key`, and starts it if need be. It is stopped once nobody waits for it. */
  async join(key: string, waiter: StepOptions, start: Start): Promise<CommandResult> {
    if (waiter.signal.aborted) return { outcome: 'aborted' };
    const shared = this.underWay.get(key) ?? this.share(key, waiter.timeoutMs, start);
    if (shared.recentOutput.length > 0) waiter.onOutput(shared.recentOutput);
    shared.waiters.add(waiter);

    const result = await Promise.race([shared.done, once(waiter.signal, 'abort').then(() => undefined)]);
    shared.waiters.delete(waiter);
    if (result) return result;
    if (shared.waiters.size === 0) {
      this.underWay.delete(key);
      shared.controller.abort();
      // The last waiter keeps its slot until the command has stopped.
      await shared.done;
    }
    return { outcome: 'aborted' };
  }

  private share(key: string, timeoutMs: number, start: Start): Shared {
    const controller = new AbortController();
    function onOutput(chunk: Buffer): void {
      shared.recentOutput = Buffer.concat([shared.recentOutput, chunk]).subarray(-RECENT_BYTES);
      for (const waiter of shared.waiters) waiter.onOutput(chunk);
    }
    const done = start({ timeoutMs, signal: controller.signal, onOutput }).finally(() => {
      if (this.underWay.get(key) === shared) this.underWay.delete(key);
    });
    const shared: Shared = { done, controller, waiters: new Set(), recentOutput: Buffer.alloc(0) };
    this.underWay.set(key, shared);
    return shared;
  }
}
