import { setTimeout as delay } from 'node:timers/promises';
import { ApiError } from '@landq/client';
import { UserError } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import { z } from 'zod';
import type { Call } from './add-tool';

const POLL_MS = 500;
/** Clients give up on a call that has been silent for a minute or so. */
const HEARTBEAT_MS = 10_000;
const MAX_WAIT_SECONDS = 4 * 3_600;

export const WaitSeconds = z
  .int()
  .min(0)
  .max(MAX_WAIT_SECONDS)
  .default(0)
  .describe('How long to wait for it to end, with progress notifications. Without those, keep to 50');

const isCallersFault = (error: unknown): boolean =>
  error instanceof ApiError ? error.isCallersFault : error instanceof UserError;

interface Followed<View> {
  first: View;
  read(): Promise<View>;
  /** What it waits on, or null once it has ended. */
  progressOf(view: View): string | null;
}

/** Returns the last view of something once it has ended, or the time is up. */
export async function follow<View>(
  { first, read, progressOf }: Followed<View>,
  waitSeconds: number,
  { signal, report }: Call,
): Promise<View> {
  const deadline = Date.now() + waitSeconds * 1000;
  let view = first;
  let progress = progressOf(view);
  let reported = { progress: '', at: 0 };
  while (progress !== null && Date.now() < deadline) {
    if (progress !== reported.progress || Date.now() - reported.at >= HEARTBEAT_MS) {
      reported = { progress, at: Date.now() };
      await report(progress);
    }
    await delay(POLL_MS, undefined, { signal });
    try {
      view = await read();
      progress = progressOf(view);
    } catch (error) {
      if (isCallersFault(error)) throw error;
      // The wait outlasts a restart of landq.
      progress = messageOf(error);
    }
  }
  return view;
}
