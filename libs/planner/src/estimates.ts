import { EVERY_SCOPE, type Scopes } from './scopes';
import type { Batch, ScopeHistory } from './snapshot';

const DAY_ONE = { meanSec: 600, passRate: 0.92 };
/** How many recent builds and verdicts the moving averages follow. */
const MEMORY = { timed: 10, judged: 50 };
/** How many verdicts the wider average is worth, so that one early rejection does not set off hedging. */
const PRIOR_VERDICTS = 20;

/** What to expect of a batch, from the rows of its scopes and the queue-wide row under `*`. */
export function estimate(
  history: readonly ScopeHistory[],
  scopes: Scopes,
): Pick<Batch, 'estimateSec' | 'passRate'> {
  const rows = new Map(history.map((row) => [row.scope, row]));
  const queue = rows.get(EVERY_SCOPE);
  const queueSec = queue?.timed ? queue.meanSec : DAY_ONE.meanSec;
  const queueRate = shrunk(queue, DAY_ONE.passRate);

  const named = scopes.filter((scope) => scope !== EVERY_SCOPE).map((scope) => rows.get(scope));
  if (named.length === 0) return { estimateSec: queueSec, passRate: queueRate };
  // A scope's row already averages whole builds that covered it, so rows are compared and never summed.
  return {
    estimateSec: named.reduce((most, row) => Math.max(most, row?.timed ? row.meanSec : queueSec), 0),
    passRate: named.reduce((least, row) => Math.min(least, shrunk(row, queueRate)), 1),
  };
}

function shrunk(row: ScopeHistory | undefined, prior: number): number {
  if (!row) return prior;
  const weight = Math.min(row.judged, 2 * MEMORY.judged);
  return (row.passRate * weight + prior * PRIOR_VERDICTS) / (weight + PRIOR_VERDICTS);
}

/** A scope's row after one more passed build (`buildSec`) or one more verdict (`passed`). */
export function learn(
  before: ScopeHistory | undefined,
  scope: string,
  seen: { buildSec?: number; passed?: boolean },
): ScopeHistory {
  const row = { ...DAY_ONE, timed: 0, judged: 0, ...before, scope };
  if (seen.buildSec !== undefined && Number.isFinite(seen.buildSec)) {
    row.timed++;
    row.meanSec += (Math.max(0, seen.buildSec) - row.meanSec) / Math.min(row.timed, MEMORY.timed);
  }
  if (seen.passed !== undefined) {
    row.judged++;
    row.passRate += (Number(seen.passed) - row.passRate) / Math.min(row.judged, MEMORY.judged);
  }
  return row;
}
