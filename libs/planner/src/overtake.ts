import type { Forecast, Prospect, Want } from './forecast';
import { contested } from './landing';
import { outranks } from './rank';
import { EVERY_SCOPE, isEvery, type Scopes } from './scopes';
import type { Batch } from './snapshot';
import { sameBatches, touches, within } from './trial';
import { TUNING } from './tuning';

export interface Shortcut {
  detours: Want[];
  landsSec: number;
  urgent: boolean;
}

/** The best way for a batch to land ahead of some of its dependencies, if one is worth its builds. */
export function overtaking(prospect: Prospect, inTurnSec: number, forecast: Forecast): Shortcut | undefined {
  const { batch, likeliest } = prospect;
  const { odds, leaving, facts } = forecast;
  const dependencies = prospect.dependencies.filter((other) => !facts.sidelined.has(other));
  if (dependencies.length === 0 || !odds.likely(batch)) return undefined;
  const passable = (other: Batch): boolean =>
    !leaving.has(other) && odds.likely(other) && !batch.requires.includes(other.id);

  const outranked = dependencies.filter((other) => outranks(batch, other) && passable(other));
  if (outranked.length > 0 && outranked.length <= TUNING.maxOvertaken) {
    const shortcut = past(outranked, prospect, forecast);
    if (shortcut) return { ...shortcut, urgent: true };
  }

  const ownSec = forecast.answeredSec(likeliest);
  if (inTurnSec - ownSec <= TUNING.minGainSec) return undefined;
  // The same CI time helps more batches when it goes to the short ones.
  const price =
    TUNING.overtakePrice * Math.min(TUNING.maxPriceFactor, batch.estimateSec / forecast.typicalSec);
  const slowest = dependencies.toSorted((a, b) => forecast.verdictSec(b) - forecast.verdictSec(a));
  let best: Shortcut | undefined;
  let bestWorth = TUNING.minGainSec;
  for (const [index, other] of slowest.slice(0, TUNING.maxOvertaken).entries()) {
    if (!passable(other) || other.priority > batch.priority || forecast.verdictSec(other) <= ownSec) break;
    if (isEvery(other.scopes) && !isEvery(batch.scopes)) break;
    const next = slowest[index + 1];
    if (next && inTurnSec - forecast.verdictSec(next) <= bestWorth) continue;

    const shortcut = past(slowest.slice(0, index + 1), prospect, forecast);
    if (!shortcut) continue;
    const costSec = shortcut.detours.filter((want) => !want.answer).length * batch.estimateSec;
    const worth = inTurnSec - shortcut.landsSec - price * costSec;
    if (worth > bestWorth) [best, bestWorth] = [shortcut, worth];
  }
  return best;
}

/** The trees that occur if the batch lands first and `overtaken` follow in order: one build for each. */
function past(overtaken: readonly Batch[], prospect: Prospect, forecast: Forecast): Shortcut | undefined {
  const { batch, likeliest } = prospect;
  const { line, evidence, sidelined } = forecast.facts;
  const scopes = contested(batch, overtaken);
  // A dependency that affects every scope needs the whole tree tested with this batch beneath it.
  const widened = isEvery(scopes) && !isEvery(batch.scopes);
  const ahead = widened ? line.ahead(batch, scopes) : prospect.dependencies;
  if (!ahead) return undefined;

  const steps = stepsOf(
    ahead.filter((other) => overtaken.includes(other)),
    scopes,
  );
  const count = Math.max(...steps.values()) + (widened ? 1 : 0);
  const likely = ahead.filter(forecast.odds.likely);
  const detours: Want[] = [];
  for (let step = 0; step < count; step++) {
    const back = (other: Batch): boolean => (steps.get(other) ?? 0) <= step;
    const want = forecast.want(batch, likely.filter(back));
    if (!want.path.every(back) || want.answer?.some((trial) => !trial.hopeful)) return undefined;
    if (widened && step > 0) {
      const whole = evidence.testing(want.path, EVERY_SCOPE);
      detours.push({ ...want, covers: scopes, answer: whole && [whole] });
    } else detours.push(want);
  }
  if (!widened) keepTheirShortcuts(overtaken, prospect, detours, forecast);

  const landsSec = Math.max(
    ...[likeliest, ...detours].map((want) => forecast.answeredSec(want)),
    ...ahead
      .filter((other) => !steps.has(other) && !sidelined.has(other))
      .map((other) => forecast.verdictSec(other)),
  );
  return { detours, landsSec, urgent: false };
}

/** The first detour that holds each overtaken batch. Those in different scopes come back together. */
function stepsOf(overtaken: readonly Batch[], scopes: Scopes): Map<Batch, number> {
  const steps = new Map<Batch, number>();
  const reached = new Map<string, number>();
  for (const other of overtaken) {
    const shared = scopes.filter((scope) => touches(other.scopes, scope));
    const step = 1 + Math.max(...shared.map((scope) => reached.get(scope) ?? 0));
    for (const scope of shared) reached.set(scope, step);
    steps.set(other, step);
  }
  return steps;
}

/** An overtaken batch may be overtaking others itself, and then needs those trees with this batch in them. */
function keepTheirShortcuts(
  overtaken: readonly Batch[],
  prospect: Prospect,
  detours: Want[],
  forecast: Forecast,
): void {
  const { batch, dependencies, likeliest } = prospect;
  for (const other of overtaken) {
    for (const { path } of forecast.detoursOf(other)) {
      const shared = batch.scopes.filter((scope) => touches(other.scopes, scope));
      const landed = dependencies.filter(
        (third) =>
          forecast.odds.likely(third) &&
          (path.includes(third) ||
            !shared.some((scope) => touches(third.scopes, scope)) ||
            (third.id > other.id && !overtaken.includes(third))),
      );
      const want = forecast.want(batch, landed);
      const repeats = (known: Want): boolean =>
        shared.every((scope) => sameBatches(within(known.path, scope), within(want.path, scope)));
      if (![likeliest, ...detours].some(repeats)) detours.push(want);
    }
  }
}
