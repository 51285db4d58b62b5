/** What a queue can know of a change before building it. */
export interface Arrival {
  id: string;
  atSec: number;
  scopes: readonly string[];
  /** A forecast of its build. Without one, the planner gets what a live queue would have learned. */
  estimateSec?: number;
  priority?: number;
}

/** One line of a trace. The fields that it adds to `Arrival` are hidden from the policies. */
export interface Change extends Arrival {
  buildSec: number;
  /** A failing build in which this change comes last ends after this share of `buildSec`. */
  failAt: number;
  /** The scope that this change breaks, if it is broken. */
  breaks?: string;
  /** Each entry names another change, and a scope that breaks when both changes are present. */
  clashes?: readonly { with: string; scope: string }[];
}

export const withoutForecast = (change: Change): Change => ({ ...change, estimateSec: undefined });

export interface Limits {
  budget: number;
  maxChangesPerBuild: number;
}
