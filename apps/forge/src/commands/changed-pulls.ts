import { type Comment, type Labelling, sameName } from '@landq/forges';
import type { ForgeContext } from '@landq/queue';

/** A forge's times are in whole seconds, so a pull request may change again without a new time for this long. */
const SAME_TIME_MS = 2_000;

interface Seen {
  updatedAt: number;
  firstReadAt: number;
  /** Every change with that time has been read. */
  settled: boolean;
}

declare module '@landq/worker' {
  interface QueueMemory {
    seenPulls?: Map<number, Seen>;
  }
}

interface Activity {
  labellings: Labelling[];
  reviews: Comment[];
  closed: number[];
  /** The latest time at which a pull request changed. */
  latest: number;
  /** Call this once their commands have been carried out, so that they are not read again. */
  markRead(): void;
}

/** Reads the labels and reviews of the pull requests that have changed since `since`. */
export async function readChangedPulls(queueContext: ForgeContext, since: number): Promise<Activity> {
  const forge = await queueContext.forge();
  const { label } = queueContext.config.forge;
  const seen = new Map<number, Seen>();
  const activity: Activity = {
    labellings: [],
    reviews: [],
    closed: [],
    latest: 0,
    markRead: () => (queueContext.memory.seenPulls = seen),
  };

  const now = Date.now();
  for (const { number, isOpen, labels, updatedAt } of await forge.pullsChangedSince(since)) {
    if (!isOpen) {
      activity.closed.push(number);
      continue;
    }
    const known = queueContext.memory.seenPulls?.get(number);
    const before = known?.updatedAt === updatedAt ? known : undefined;
    const firstReadAt = before?.firstReadAt ?? Date.now();
    seen.set(number, { updatedAt, firstReadAt, settled: now - firstReadAt >= SAME_TIME_MS });
    activity.latest = Math.max(activity.latest, updatedAt);
    if (before?.settled) continue;

    activity.reviews.push(...(await forge.reviewTexts(number)));
    const labelling =
      labels.some((name) => sameName(name, label)) && (await forge.lastLabelling(number, label));
    if (labelling) activity.labellings.push(labelling);
  }
  return activity;
}
