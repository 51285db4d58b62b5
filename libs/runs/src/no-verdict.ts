import type { JobResult } from './job';

const MAX_DELAY_MS = 30_000;

/** The result of a run that says nothing about its commit. The commit is tested again. */
export const noVerdict = (detail: string): JobResult => ({ status: 'lost', detail, noVerdict: true });

/** How long to wait before the next run, after `count` runs in a row have told nothing. */
export const retryDelayMs = (count: number): number =>
  count < 2 ? 0 : Math.min(MAX_DELAY_MS, 250 * 2 ** count);
