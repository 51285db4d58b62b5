import { createHash } from 'node:crypto';
import type { Change, Limits } from './change';

export interface Workload extends Limits {
  changes: number;
  perHour: number;
  scopes: number;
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
const POPULARITY = 0.6;
const ONE_MORE_SCOPE = 0.45;
const ESTIMATE_NOISE = 0.12;

/** Seeded draws, so that a trace is the same on every machine. */
export class Dice {
  private drawn = 0;

  constructor(private readonly seed: number) {}

  uniform(): number {
    const digest = createHash('sha256').update(`${this.seed}/${this.drawn++}`).digest();
    return (digest.readUIntBE(0, 6) + 0.5) / 2 ** 48;
  }

  logNormal(median: number, spread: number): number {
    const normal = Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
    return median * Math.exp(spread * normal);
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items[Math.floor(this.uniform() * items.length)];
  }
}

/** Draws how a change's build will go, which no history records. */
export function drawBuild(
  dice: Dice,
  scopes: readonly string[],
  { medianBuildSec, spread, broken }: Pick<Workload, 'medianBuildSec' | 'spread' | 'broken'>,
  range = { min: 1, max: Infinity },
): Pick<Change, 'estimateSec' | 'buildSec' | 'failAt' | 'breaks'> {
  const buildSec = Math.round(
    Math.min(range.max, Math.max(range.min, dice.logNormal(medianBuildSec, spread))),
  );
  return {
    estimateSec: Math.round(dice.logNormal(buildSec, ESTIMATE_NOISE)),
    buildSec,
    failAt: Math.round(20 + 80 * dice.uniform()) / 100,
    ...(dice.uniform() < broken && { breaks: dice.pick(scopes) }),
  };
}

/** A synthetic trace with Poisson arrivals, log-normal builds and a few popular scopes. */
export function generate(workload: Workload, seed: number): Change[] {
  const dice = new Dice(seed);
  let total = 0;
  const cumulative = Array.from(
    { length: workload.scopes },
    (_, rank) => (total += (rank + 1) ** -POPULARITY),
  );
  const drawScope = (): string => {
    const point = dice.uniform() * total;
    return `s${cumulative.findIndex((bound) => point <= bound)}`;
  };

  const trace: Change[] = [];
  let recent: Change[] = [];
  for (let clock = 0; trace.length < workload.changes;) {
    clock -= (Math.log(dice.uniform()) * 3600) / workload.perHour;
    const atSec = Math.round(clock);
    const drawn = new Set([drawScope()]);
    while (dice.uniform() < ONE_MORE_SCOPE) drawn.add(drawScope());
    const scopes = [...drawn];

    recent = recent.filter((other) => atSec - other.atSec <= CLASH_WINDOW_SEC);
    const clashes = recent.flatMap((other) => {
      const scope = other.scopes.find((name) => drawn.has(name));
      return scope !== undefined && dice.uniform() < workload.clash ? [{ with: other.id, scope }] : [];
    });
    const build = drawBuild(dice, scopes, workload, BUILD_SEC);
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
