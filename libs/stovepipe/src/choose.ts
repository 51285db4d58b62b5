import type { Purpose } from '@landq/contracts';
import { isEvery } from '@landq/planner';
import type { CommitRow } from '@landq/storage';
import type { ValidationRow } from './validations';

type Commit = Pick<CommitRow, 'n' | 'verdict' | 'covers' | 'redScopes'>;
type Run = Pick<ValidationRow, 'n' | 'commitN' | 'purpose' | 'status' | 'covers' | 'endedAt'>;

/** The part of the target's history that is not known to be green. */
export interface Unverified {
  /** The commits above the newest green one, oldest first. */
  commits: Commit[];
  /** False where no commit of this history has been green. */
  onGreen: boolean;
  /** Their validations, oldest first. */
  runs: Run[];
  /** The names that `*` stands for, where the config lists them. */
  allScopes: string[];
}

export interface Choice {
  commit: number;
  purpose: Purpose;
  /** The scopes to test, if not those that have changed since the last green commit. */
  covers?: string[];
  /** It gets no base, since nothing has changed between a green commit and itself. */
  withoutBase?: boolean;
  /** How many times in a row the same validation has just failed. */
  failures?: number;
}

/** With more scopes than this, testing each one alone costs too much CI time. */
const MAX_SCOPES_ALONE = 16;

/** The scopes to test one by one, after a commit has failed in all of `covers` together. */
export function scopesToTestAlone(covers: string[] | null, allScopes: string[]): string[] {
  const scopes = isEvery(covers ?? []) ? allScopes : (covers ?? []);
  return scopes.length > 1 && scopes.length <= MAX_SCOPES_ALONE ? scopes : [];
}

export const counts = ({ status }: Pick<Run, 'status'>): boolean =>
  status !== 'lost' && status !== 'cancelled';
const isTried = ({ runs }: Unverified, commit: Commit): boolean =>
  commit.verdict !== null || runs.some((run) => run.commitN === commit.n && counts(run));

/** The commits between the newest green one and the oldest red one. Undefined if either of those is missing. */
export function suspects({ commits, onGreen }: Unverified): Commit[] | undefined {
  const red = commits.findIndex(({ verdict }) => verdict === 'red');
  return onGreen && red >= 0 ? commits.slice(0, red) : undefined;
}

function newestHead(unverified: Unverified): Choice[] {
  const head = unverified.commits.at(-1);
  return head && !isTried(unverified, head) ? [{ commit: head.n, purpose: 'head' }] : [];
}

/** Picks evenly spaced suspects, one for each free slot. A new round starts only when the last has finished. */
function searchRound(unverified: Unverified, slots: number): Choice[] {
  const all = suspects(unverified) ?? [];
  if (unverified.runs.some((run) => run.endedAt === null && all.some(({ n }) => n === run.commitN)))
    return [];
  const untried = all.filter((commit) => !isTried(unverified, commit));
  const count = Math.min(slots, untried.length);
  const positions = Array.from(
    { length: count },
    (_, index) => Math.floor(((index + 1) * (untried.length + 1)) / (count + 1)) - 1,
  );
  return untried.filter((_, at) => positions.includes(at)).map(({ n }) => ({ commit: n, purpose: 'search' }));
}

/** Picks scopes to test alone. It finishes a commit that it has begun before it moves to the newest red one. */
function singleScopes({ commits, runs, allScopes }: Unverified): Choice[] {
  const scopeRuns = runs.filter(({ purpose }) => purpose === 'scope');
  const red = commits.filter(({ verdict }) => verdict === 'red');
  const commit =
    red.find(({ n, redScopes }) => !redScopes && scopeRuns.some((run) => run.commitN === n)) ?? red.at(-1);
  if (!commit || commit.redScopes) return [];
  return scopesToTestAlone(commit.covers, allScopes)
    .filter(
      (scope) =>
        !scopeRuns.some((run) => run.commitN === commit.n && run.covers?.[0] === scope && counts(run)),
    )
    .map((scope) => ({ commit: commit.n, purpose: 'scope', covers: [scope] }));
}

/**
 * What to validate next. The three purposes take turns, so that a stream of heads cannot starve the search.
 * `confirming` is the last part of the search, and takes its turn.
 */
export function choose(unverified: Unverified, slots: number, confirming: Choice[] = []): Choice[] {
  const lastTurn = ([first]: Choice[]): number =>
    unverified.runs.findLast((run) => run.purpose === first?.purpose)?.n ?? 0;
  const head = newestHead(unverified);
  const search = [...searchRound(unverified, Math.max(1, slots - head.length)), ...confirming];
  return [head, search, singleScopes(unverified)]
    .sort((a, b) => lastTurn(a) - lastTurn(b))
    .flat()
    .slice(0, Math.max(0, slots));
}
