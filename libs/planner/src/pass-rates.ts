import { EVERY_SCOPE, isEvery, type Scopes } from './scopes';
import type { ScopeHistory } from './snapshot';

/** This is used until a queue has verdicts of its own. */
const FIRST_PASS_RATE = 0.92;
/** How many recent verdicts the moving average follows. */
const WINDOW = 50;
/**
 * A pass rate is blended with a prior that weighs as much as this many verdicts, so that one early rejection
 * does not set off hedging.
 */
const PRIOR_VERDICTS = 20;

/** Estimates the chance that a batch passes, from its scopes' rows and the queue's own row under `*`. */
export function passRateOf(history: readonly ScopeHistory[], scopes: Scopes): number {
  const rows = new Map(history.map((row) => [row.scope, row]));
  const queueRate = smoothedPassRate(rows.get(EVERY_SCOPE), FIRST_PASS_RATE);
  if (isEvery(scopes)) return queueRate;
  return scopes.reduce((least, scope) => Math.min(least, smoothedPassRate(rows.get(scope), queueRate)), 1);
}

function smoothedPassRate(row: ScopeHistory | undefined, prior: number): number {
  if (!row) return prior;
  const weight = Math.min(row.judged, 2 * WINDOW);
  return (row.passRate * weight + prior * PRIOR_VERDICTS) / (weight + PRIOR_VERDICTS);
}

/** Returns a scope's row after one more verdict. */
export function withVerdict(before: ScopeHistory | undefined, scope: string, passed: boolean): ScopeHistory {
  const { passRate = FIRST_PASS_RATE, judged = 0 } = before ?? {};
  const step = ((passed ? 1 : 0) - passRate) / Math.min(judged + 1, WINDOW);
  return { scope, passRate: passRate + step, judged: judged + 1 };
}

/** The pass rate of a batch whose commits have just failed a try. Others are then not built on top of it. */
export const PASS_RATE_AFTER_FAILED_TRY = 0.1;
