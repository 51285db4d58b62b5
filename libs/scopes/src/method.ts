import type { Clone } from '@landq/git';
import { EVERY_SCOPE } from '@landq/planner';
import type { Access, Checkouts } from '@landq/sandbox';
import type { Edit } from './edits';

export interface AnalyserOptions {
  clone: Clone;
  /** Makes the checkouts in which Nx or the scope command runs. */
  checkouts: Checkouts;
  access: Access;
  /** Globs for the paths that affect no scope. */
  ignore?: string[];
  /** How long Nx or the scope command may take. */
  timeoutMs?: number;
}

/** `target` is the target's tip commit; `from` and `to` are commit or tree ids. */
export interface Diff {
  target: string;
  from: string;
  to: string;
}

export interface Affected {
  scopes: string[];
  /** The reason, if `scopes` is every scope. */
  why?: string;
  /** The diff changes how scopes are found, so it is not known what other changes affect on top of it. */
  redraws?: boolean;
  /** `scopes` is empty although the diff is not, since all its paths are ignored. */
  isIgnored?: boolean;
}

/** One way to find the scopes of a diff. It is given at least one edit, and throws if it cannot find them. */
export interface Method {
  /** Whether the same diff may have different scopes when the target has moved. */
  dependsOnTarget: boolean;
  affected(diff: Diff, edits: Edit[]): Promise<Affected>;
  /** Returns the names of all the scopes after a diff, if it can tell. */
  list?(diff: Diff): Promise<string[] | undefined>;
  close?(): Promise<void>;
}

export const everyScope = (why: string): Affected => ({ scopes: [EVERY_SCOPE], why });

export const redrawsScopes = (why: string): Affected => ({ ...everyScope(why), redraws: true });

const MAX_NAME_LENGTH = 200;

/**
 * Returns what is wrong with a scope name, if anything. Builds get the names in LANDQ_SCOPES, which scripts
 * split on commas or white space.
 */
export function problemWithName(name: string): string | undefined {
  const quoted = JSON.stringify(name.length > 40 ? `${name.slice(0, 40)}...` : name);
  if (name === '') return 'a scope name is empty';
  if (name.length > MAX_NAME_LENGTH) return `the scope name ${quoted} is over ${MAX_NAME_LENGTH} characters`;
  if (/[,\s\p{Cc}]/u.test(name)) return `the scope name ${quoted} has a comma, space or control character`;
  return undefined;
}
