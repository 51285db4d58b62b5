export interface Rule {
  type: string;
  parameters?: Record<string, unknown>;
}

export interface Ruleset {
  id: number;
  name: string;
  branch: string;
  rules: Rule[];
  /** How landq's account may bypass it. */
  bypass: 'always' | 'exempt' | 'pull_requests_only' | 'never';
  /** Doc: "Get a repository ruleset". They are listed only to those who may edit it. */
  actors?: { actor_type: string; actor_id?: number | null; bypass_mode?: string }[];
}

export interface Actors {
  users?: string[];
  teams?: string[];
  apps?: string[];
}

/** A classic protection of main, which only an admin may read in full. */
export interface Classic {
  approvals: number;
  checks: string[];
  readable: boolean;
  strict?: boolean;
  codeOwners?: boolean;
  locked?: boolean;
  deployments?: boolean;
  /** It applies to admins too. */
  bindsLandq?: boolean;
  restrictions?: Actors;
  /** Who may push without a pull request. Default: landq's App and its account. */
  bypassers?: Actors;
}

export const LANDQ: Actors = { users: ['bot'], apps: ['landq-app'] };
