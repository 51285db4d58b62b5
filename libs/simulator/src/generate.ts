import type { Change, Limits } from './change';
import { SeededRandom } from './seeded-random';

export interface Workload extends Limits {
  changes: number;
  perHour: number;
  scopes: number;
  /** The share of the changes that are broken. */
  broken: number;
  medianBuildSec: number;
  /** The standard deviation of the logarithm of build lengths. */
  spread: number;
  /** The chance that two changes clash if they share a scope and arrive within `CLASH_WINDOW_SEC`. */
  clash: number;
}

const ONE_SCOPE = { changes: 1000, scopes: 1, medianBuildSec: 900, spread: 0.15 };

export const WORKLOADS = {
  team: { ...ONE_SCOPE, perHour: 12, broken: 0.08, clash: 0.01, budget: 8, maxChangesPerBuild: 1 },
  monorepo: {
    ...{ changes: 2000, scopes: 400, medianBuildSec: 1200, spread: 0.7 },
    ...{ perHour: 200, broken: 0.08, clash: 0.01, budget: 150, maxChangesPerBuild: 1 },
  },
  surge: { ...ONE_SCOPE, perHour: 30, broken: 0.04, clash: 0.001, budget: 6, maxChangesPerBuild: 8 },
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof WORKLOADS;

const CLASH_WINDOW_SEC = 1800;
const BUILD_SEC = { min: 120, max: 7200 };
/** A scope's popularity falls with its rank to this power. */
const POPULARITY_EXPONENT = 0.6;
const CHANCE_OF_ANOTHER_SCOPE = 0.45;
const ESTIMATE_NOISE = 0.12;

/** Draws the length of a change's build, the estimate of that length, and whether and when it fails. */
export function drawBuild(
  random: SeededRandom,
  scopes: readonly string[],
  { medianBuildSec, spread, broken }: Pick<Workload, 'medianBuildSec' | 'spread' | 'broken'>,
  range = { min: 1, max: Infinity },
): Pick<Change, 'estimateSec' | 'buildSec' | 'failAt' | 'breaks'> {
  const buildSec = Math.round(
    Math.min(range.max, Math.max(range.min, random.logNormal(medianBuildSec, spread))),
  );
  return {
    estimateSec: Math.round(random.logNormal(buildSec, ESTIMATE_NOISE)),
    buildSec,
    failAt: Math.round(20 + 80 * random.uniform()) / 100,
    ...(random.uniform() < broken && { breaks: random.pick(scopes) }),
  };
}

/** Returns a synthetic trace with Poisson arrivals, log-normal build lengths and a few popular scopes. */
export function generate(workload: Workload, seed: number): Change[] {
  const random = new SeededRandom(seed);
  let total = 0;
  const cumulative = Array.from(
    { length: workload.scopes },
    (_, rank) => (total += (rank + 1) ** -POPULARITY_EXPONENT),
  );
  const drawScope = (): string => {
    const point = random.uniform() * total;
    return `s${cumulative.findIndex((bound) => point <= bound)}`;
  };

  const trace: Change[] = [];
  let recent: Change[] = [];
  let clock = 0;
  while (trace.length < workload.changes) {
    clock -= (Math.log(random.uniform()) * 3600) / workload.perHour;
    const atSec = Math.round(clock);
    const drawn = new Set([drawScope()]);
    while (random.uniform() < CHANCE_OF_ANOTHER_SCOPE) drawn.add(drawScope());
    const scopes = [...drawn];

    recent = recent.filter((other) => atSec - other.atSec <= CLASH_WINDOW_SEC);
    const clashes = recent.flatMap((other) => {
      const scope = other.scopes.find((name) => drawn.has(name));
      return scope !== undefined && random.uniform() < workload.clash ? [{ with: other.id, scope }] : [];
    });
    const build = drawBuild(random, scopes, workload, BUILD_SEC);
    const change = {
      id: `c${trace.length + 1}`,
      atSec,
      scopes,
      ...build,
      ...(clashes.length > 0 && { clashes }),
    };
    trace.push(change);
    recent.push(change);
  }
  return trace;
}
