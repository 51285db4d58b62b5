import { availableParallelism, hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import type { Config } from '@landq/config';
import type { NamedLock, TryLock } from '@landq/database';
import type { JobRow } from '@landq/storage';

/** How often the first in line looks for a slot that another process of this machine has given back. */
const RETRY_MS = 250;

/** By default, one queue can fill its budget and leave as much again to the others. */
export function maxJobsOf({ maxJobs, queues }: Config): number {
  const budgets = Object.values(queues).flatMap(({ buildBudget, verify }) => [
    buildBudget,
    verify?.buildBudget ?? 0,
  ]);
  return maxJobs ?? Math.max(availableParallelism(), 2 * Math.max(...budgets));
}

type Claimant = Pick<JobRow, 'queue' | 'tryN' | 'createdAt' | 'n'>;

/**
 * Shares a machine's `maxJobs` slots among the queues. Each slot is a lock in MySQL, so that all the workers of one
 * machine keep to the limit together.
 */
export class MachineSlots {
  /** The queue of each slot that this process holds. */
  private readonly held = new Map<number, string>();
  /** When each queue was last given a slot, as a count of those given. */
  private readonly turns = new Map<string, number>();
  private given = 0;
  private readonly waiting = new Map<Claimant, (lock: NamedLock | undefined) => void>();
  private isServing = false;
  private onRelease = (): void => undefined;

  constructor(
    private readonly tryLock: TryLock,
    private readonly limit: () => number,
  ) {}

  /** Waits for a slot, and calls `onWait` if none is free at once. Returns nothing if `signal` fires first. */
  async take(
    job: Claimant,
    signal: AbortSignal,
    onWait: () => Promise<void>,
  ): Promise<NamedLock | undefined> {
    if (signal.aborted) return undefined;
    const granted = new Promise<NamedLock | undefined>((resolve) => this.waiting.set(job, resolve));
    const leave = (): void => this.grant(job, undefined);
    signal.addEventListener('abort', leave);
    void this.serve();
    // The note is only for people, so a failure to store it must not lose the slot.
    if (await Promise.race([granted.then(() => false), delay(RETRY_MS, true)]))
      await onWait().catch(() => undefined);
    return granted.finally(() => signal.removeEventListener('abort', leave));
  }

  /** Tries come last. Otherwise the queue that runs least goes first, and of those the one that was served longest ago. */
  private nextInLine(): Claimant | undefined {
    const running = new Map<string, number>();
    for (const queue of this.held.values()) running.set(queue, (running.get(queue) ?? 0) + 1);
    const keys: ((job: Claimant) => number)[] = [
      ({ tryN }) => Number(tryN !== null),
      ({ queue }) => running.get(queue) ?? 0,
      ({ queue }) => this.turns.get(queue) ?? 0,
      ({ createdAt }) => createdAt,
      ({ n }) => n,
    ];
    return [...this.waiting.keys()].sort((a, b) =>
      keys.reduce((order, key) => order || key(a) - key(b), 0),
    )[0];
  }

  private grant(job: Claimant, lock: NamedLock | undefined): void {
    this.waiting.get(job)?.(lock);
    this.waiting.delete(job);
  }

  private async serve(): Promise<void> {
    if (this.isServing) return;
    this.isServing = true;
    while (this.waiting.size > 0) {
      // If MySQL is down, the jobs' own leases decide how long they wait.
      const free = await this.lockFreeSlot().catch(() => undefined);
      const job = this.nextInLine();
      if (free && job) this.grant(job, this.hold(free, job.queue));
      else await (free ? free.lock.release() : this.nextChance());
    }
    this.isServing = false;
  }

  private nextChance(): Promise<unknown> {
    return Promise.race([new Promise<void>((resolve) => (this.onRelease = resolve)), delay(RETRY_MS)]);
  }

  private async lockFreeSlot(): Promise<{ slot: number; lock: NamedLock } | undefined> {
    for (let slot = 0; slot < this.limit() && this.held.size < this.limit(); slot++) {
      const lock = this.held.has(slot) ? undefined : await this.tryLock(`machine/${hostname()}/${slot}`);
      if (lock) return { slot, lock };
    }
    return undefined;
  }

  private hold({ slot, lock }: { slot: number; lock: NamedLock }, queue: string): NamedLock {
    this.held.set(slot, queue);
    this.turns.set(queue, ++this.given);
    return {
      release: async () => {
        await lock.release();
        this.held.delete(slot);
        this.onRelease();
      },
    };
  }
}
