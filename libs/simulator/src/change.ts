/** What a queue can know of a change before building it. */
export interface Arrival {
  id: string;
  atSec: number;
  scopes: readonly string[];
  estimateSec: number;
  priority?: number;
}

/** One line of a trace. Only the simulated CI sees the fields beyond `Arrival`. */
export interface Change extends Arrival {
  buildSec: number;
  /** The share of `buildSec` after which a failing build with this head ends. */
  failAt: number;
  breaks?: string;
  /** Each names a scope that breaks when both changes are present. */
  clashes?: readonly { with: string; scope: string }[];
}

export interface Limits {
  budget: number;
  maxChangesPerBuild: number;
}
