import { setImmediate } from 'node:timers/promises';
import type { Change, Limits } from './change';
import type { Flakiness } from './flaky-tests';
import { LandqPolicy } from './landq-policy';
import { BestFirst } from './rivals/best-first';
import { Builds } from './rivals/builds';
import { CheckedLanes } from './rivals/checked-lanes';
import { GroupedTrain } from './rivals/grouped-train';
import { Oracle } from './rivals/oracle';
import { Train } from './rivals/train';
import { type Measurements, percentile, type Policy, Simulation } from './simulation';

export const POLICIES = ['landq', 'serial', 'train', 'lanes', 'checked', 'bestfirst', 'oracle'] as const;
export type PolicyName = (typeof POLICIES)[number];

export interface Result extends Measurements {
  policy: PolicyName;
  /** For `landq`: the median gap between a change's estimate and its build's length, as a share of that length. */
  forecastError?: number;
}

const RIVALS: Record<Exclude<PolicyName, 'landq'>, (builds: Builds) => Policy> = {
  serial: (builds) => new Train(builds, false),
  train: (builds) =>
    builds.simulation.maxChangesPerBuild > 1 ? new GroupedTrain(builds) : new Train(builds, false),
  lanes: (builds) => new Train(builds, true),
  checked: (builds) => new CheckedLanes(builds),
  bestfirst: (builds) => new BestFirst(builds),
  oracle: (builds) => new Oracle(builds),
};

function playerOf(policy: PolicyName, simulation: Simulation): Policy {
  if (policy === 'landq') return new LandqPolicy(simulation);
  const builds = new Builds(simulation);
  return builds.around(RIVALS[policy](builds));
}

export interface SimulateOptions {
  flakiness?: Flakiness;
  /** Times are multiplied by this before they are rounded to seconds. */
  scale?: number;
}

/** Plays `trace` to its end under one policy. */
export function simulate(
  trace: readonly Change[],
  limits: Limits,
  policy: PolicyName = 'landq',
  { flakiness, scale = 1 }: SimulateOptions = {},
): Result {
  const simulation = new Simulation(
    trace,
    policy === 'serial' ? { ...limits, budget: 1 } : limits,
    flakiness,
  );
  const player = playerOf(policy, simulation);
  Array.from(simulation.play(player));
  const result = { policy, ...simulation.measure(scale) };
  if (!(player instanceof LandqPolicy)) return result;
  return { ...result, forecastError: Number(percentile([...player.errors.values()], 0.5).toFixed(3)) };
}

/** Plays `trace` under landq's policy, and lets the process do other work between the steps. */
export async function simulateInSteps(
  trace: readonly Change[],
  limits: Limits,
  scale: number,
): Promise<Measurements> {
  const simulation = new Simulation(trace, limits);
  const steps = simulation.play(new LandqPolicy(simulation));
  while (!steps.next().done) await setImmediate();
  return simulation.measure(scale);
}
