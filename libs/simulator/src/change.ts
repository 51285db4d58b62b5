import type { JobRule } from '@landq/planner';

/** What a queue can know of a change before building it. */
export interface Arrival {
  id: string;
  atSec: number;
  scopes: readonly string[];
  /** A forecast of its build. Without one, the planner gets what a live queue would have learned. */
  estimateSec?: number;
  priority?: number;
  /** In a trace with a job for each scope: the scopes of its jobs. */
  listed?: readonly string[];
}

/** One line of a trace. The fields that it adds to `Arrival` are hidden from the policies. */
export interface Change extends Omit<Arrival, 'listed'> {
  /** When it was pushed, if that was before it was ready. A policy knows of it from then on. */
  pushedSec?: number;
  /** The length of a build in which it comes last. With `jobSec`, that is the sum of its jobs. */
  buildSec: number;
  /** The length of each scope's job in such a build. */
  jobSec?: Readonly<Record<string, number>>;
  /** A job of such a build that fails ends after this share of its length. */
  failAt: number;
  /** The scope that this change breaks, if it is broken. */
  breaks?: string;
  /** Each entry names another change, and a scope that breaks when both changes are present. */
  clashes?: readonly { with: string; scope: string }[];
}

export const withoutForecast = (change: Change): Change => ({ ...change, estimateSec: undefined });

export const withoutPush = (change: Change): Change => ({ ...change, pushedSec: undefined });

export interface Limits {
  budget: number;
  maxChangesPerBuild: number;
  /** A queue's own `jobs`, for landq's policy alone. `jobSec` and `breaks` then name jobs by their keys, not scopes. */
  rules?: readonly JobRule[];
}
