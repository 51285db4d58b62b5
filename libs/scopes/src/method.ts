import type { Clone } from '@landq/git';
import { EVERY_SCOPE } from '@landq/planner';
import type { Edit } from './edits';

export interface AnalyserOptions {
  clone: Clone;
  /** Where checkouts of the target go. */
  workDir: string;
  /** The whole environment for Nx or the scope command, so it must hold no secret. */
  env: NodeJS.ProcessEnv;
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
  /** Why the answer is every scope. */
  why?: string;
}

/** One way to tell a diff's scopes. It is given at least one edit, and throws when it cannot tell. */
export interface Method {
  /** Whether the answer may differ from one target to the next. */
  readsTarget: boolean;
  affected(diff: Diff, edits: Edit[]): Promise<Affected>;
  close?(): Promise<void>;
}

export const everything = (why: string): Affected => ({ scopes: [EVERY_SCOPE], why });

const LONGEST_NAME = 200;

/** Names travel in LANDQ_SCOPES, which scripts split on commas or white space. */
export function faultInName(name: string): string | undefined {
  const quoted = JSON.stringify(name.length > 40 ? `${name.slice(0, 40)}...` : name);
  if (name === '') return 'a scope name is empty';
  if (name.length > LONGEST_NAME) return `the scope name ${quoted} is over ${LONGEST_NAME} characters`;
  if (/[,\s\p{Cc}]/u.test(name)) return `the scope name ${quoted} has a comma, space or control character`;
  return undefined;
}
