import type { Change, Limits } from './change';
import { Landq } from './landq';
import { BestFirst } from './rivals/best-first';
import { GroupedTrain } from './rivals/grouped-train';
import { Oracle } from './rivals/oracle';
import { Train } from './rivals/train';
import { World, type Figures, type Policy } from './world';

export const POLICIES = ['landq', 'serial', 'train', 'lanes', 'bestfirst', 'oracle'] as const;
export type PolicyName = (typeof POLICIES)[number];

export interface Result extends Figures {
  policy: PolicyName;
}

const policies: Record<PolicyName, (world: World) => Policy> = {
  landq: (world) => new Landq(world),
  serial: (world) => new Train(world, false),
  train: (world) => (world.maxChangesPerBuild > 1 ? new GroupedTrain(world) : new Train(world, false)),
  lanes: (world) => new Train(world, true),
  bestfirst: (world) => new BestFirst(world),
  oracle: (world) => new Oracle(world),
};

/** Plays `trace` to its end under one policy. */
export function simulate(trace: readonly Change[], limits: Limits, policy: PolicyName = 'landq'): Result {
  const world = new World(trace, policy === 'serial' ? { ...limits, budget: 1 } : limits);
  return { policy, ...world.run(policies[policy](world)) };
}
