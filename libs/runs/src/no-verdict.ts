import type { RunResult } from './run';

const MAX_DELAY_MS = 30_000;
/** A command that is killed, or that reports a full disk, this many times on the same content is doing it itself. */
const MAX_EXCUSES = 2;

/** The result of a run that says nothing about its commit. The commit is tested again. */
export const noVerdict = (detail: string): RunResult => ({ status: 'lost', detail, noVerdict: true });

/** How long to wait before the next run, after `count` runs in a row gave no verdict. */
export const retryDelayMs = (count: number): number =>
  count < 2 ? 0 : Math.min(MAX_DELAY_MS, 250 * 2 ** count);

/** Turns a failure that may have an outside cause into no verdict, unless `earlier` runs of the same content ended so too. */
export function excuseIfFirst(
  result: RunResult,
  earlier: { status: string; detail: string | null }[],
): RunResult {
  const excused = earlier.filter(({ status, detail }) => status === 'lost' && detail === result.detail);
  return result.detail && excused.length < MAX_EXCUSES ? noVerdict(result.detail) : result;
}
