import { rankOf, type Forecast, type Prospect, type Want } from './forecast';
import { contested } from './landing';
import { EVERY_SCOPE, isEvery } from './scopes';
import type { Batch } from './snapshot';
import { touches } from './trial';
import { TUNING } from './tuning';

export interface Shortcut {
  detours: Want[];
  landsSec: number;
  urgent: boolean;
}

/** The best way for a batch to land ahead of some of its dependencies, if one is worth its builds. */
export function overtaking(prospect: Prospect, forecast: Forecast): Shortcut | undefined {
  const { batch, dependencies, likeliest } = prospect;
  const { odds, leaving } = forecast;
  if (dependencies.length === 0 || !odds.likely(batch)) return undefined;
  const passable = (other: Batch): boolean =>
    !leaving.has(other) && odds.likely(other) && !batch.requires.includes(other.id);

  const outranked = dependencies.filter(
    (other) => other.priority < batch.priority && rankOf(batch) < rankOf(other) && passable(other),
  );
  if (outranked.length > 0 && outranked.length <= TUNING.maxOvertaken) {
    const shortcut = past(outranked, prospect, forecast);
    if (shortcut) return { ...shortcut, urgent: true };
  }

  const slowest = dependencies.toSorted((a, b) => forecast.verdictSec(b) - forecast.verdictSec(a));
  const ownSec = forecast.answeredSec(likeliest);
  const inTurnSec = forecast.verdictSec(slowest[0] ?? batch);
  let best: Shortcut | undefined;
  let bestWorth = TUNING.minGainSec;
  for (const [index, other] of slowest.slice(0, TUNING.maxOvertaken).entries()) {
    if (!passable(other) || other.priority > batch.priority || forecast.verdictSec(other) <= ownSec) break;
    if (isEvery(other.scopes) && !isEvery(batch.scopes)) break;
    const shortcut = past(slowest.slice(0, index + 1), prospect, forecast);
    if (!shortcut) continue;
    const costSec = shortcut.detours.filter((want) => !want.answer).length * batch.estimateSec;
    const worth = inTurnSec - shortcut.landsSec - TUNING.overtakePrice * costSec;
    if (worth > bestWorth) [best, bestWorth] = [shortcut, worth];
  }
  return best;
}

/** The trees that occur if the batch lands first and `overtaken` follow in order: one build for each. */
function past(overtaken: readonly Batch[], prospect: Prospect, forecast: Forecast): Shortcut | undefined {
  const { batch, likeliest } = prospect;
  const { line, evidence } = forecast.facts;
  const scopes = contested(batch, overtaken);
  // A dependency that affects every scope needs the whole tree tested with this batch beneath it.
  const widened = isEvery(scopes) && !isEvery(batch.scopes);
  const ahead = widened ? line.ahead(batch, scopes) : prospect.dependencies;
  if (!ahead) return undefined;

  // Dependencies in different scopes come back in the same build.
  const steps = new Map<Batch, number>();
  const reached = new Map<string, number>();
  for (const other of ahead) {
    if (!overtaken.includes(other)) continue;
    const shared = scopes.filter((scope) => touches(other.scopes, scope));
    const step = 1 + Math.max(...shared.map((scope) => reached.get(scope) ?? 0));
    for (const scope of shared) reached.set(scope, step);
    steps.set(other, step);
  }

  const detours: Want[] = [];
  const count = Math.max(...steps.values()) + (widened ? 1 : 0);
  for (let step = 0; step < count; step++) {
    const landed = ahead.filter((other) => forecast.odds.likely(other) && (steps.get(other) ?? 0) <= step);
    const want = forecast.want(batch, landed);
    if (want.path.some((other) => (steps.get(other) ?? 0) > step)) return undefined;
    if (want.answer?.some((trial) => !trial.hopeful)) return undefined;
    const whole = widened && step > 0 ? evidence.testing(want.path, EVERY_SCOPE) : undefined;
    detours.push(widened && step > 0 ? { ...want, covers: scopes, answer: whole && [whole] } : want);
  }

  const landsSec = Math.max(
    ...[likeliest, ...detours].map((want) => forecast.answeredSec(want)),
    ...ahead.filter((other) => !steps.has(other)).map((other) => forecast.verdictSec(other)),
  );
  return { detours, landsSec, urgent: false };
}
