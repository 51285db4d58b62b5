import { EVERY_SCOPE, type Scopes } from './scopes';
import type { Batch, ScopeHistory } from './snapshot';

/** These figures are used until a queue has a history of its own. */
const DEFAULTS = { meanSec: 600, passRate: 0.92 };
/** How many recent builds and verdicts the moving averages follow. */
const WINDOW = { timed: 10, judged: 50 };
/**
 * A pass rate is blended with a prior that weighs as much as this many verdicts, so that one early rejection
 * does not set off hedging.
 */
const PRIOR_VERDICTS = 20;

/** Estimates a batch's build length and pass rate, from its scopes' rows and the queue's own row under `*`. */
export function estimate(
  history: readonly ScopeHistory[],
  scopes: Scopes,
): Pick<Batch, 'estimateSec' | 'passRate'> {
  const rows = new Map(history.map((row) => [row.scope, row]));
  const queue = rows.get(EVERY_SCOPE);
  const queueSec = queue?.timed ? queue.meanSec : DEFAULTS.meanSec;
  const queueRate = smoothedPassRate(queue, DEFAULTS.passRate);

  const named = scopes.filter((scope) => scope !== EVERY_SCOPE).map((scope) => rows.get(scope));
  if (named.length === 0) return { estimateSec: queueSec, passRate: queueRate };
  // A scope's row averages whole builds that covered it, so the longest is taken and they are not added up.
  return {
    estimateSec: named.reduce((most, row) => Math.max(most, row?.timed ? row.meanSec : queueSec), 0),
    passRate: named.reduce((least, row) => Math.min(least, smoothedPassRate(row, queueRate)), 1),
  };
}

function smoothedPassRate(row: ScopeHistory | undefined, prior: number): number {
  if (!row) return prior;
  const weight = Math.min(row.judged, 2 * WINDOW.judged);
  return (row.passRate * weight + prior * PRIOR_VERDICTS) / (weight + PRIOR_VERDICTS);
}

/** Returns a scope's row after one more passed build (`buildSec`) or one more verdict (`passed`). */
export function learn(
  before: ScopeHistory | undefined,
  scope: string,
  observed: { buildSec?: number; passed?: boolean },
): ScopeHistory {
  const row = { ...DEFAULTS, timed: 0, judged: 0, ...before, scope };
  if (observed.buildSec !== undefined && Number.isFinite(observed.buildSec)) {
    row.timed++;
    row.meanSec += (Math.max(0, observed.buildSec) - row.meanSec) / Math.min(row.timed, WINDOW.timed);
  }
  if (observed.passed !== undefined) {
    row.judged++;
    row.passRate += ((observed.passed ? 1 : 0) - row.passRate) / Math.min(row.judged, WINDOW.judged);
  }
  return row;
}
