import type { Purpose } from '@landq/contracts';
import { isEvery } from '@landq/planner';
import type { CommitRow, ValidationRow } from './tables';

type Commit = Pick<CommitRow, 'n' | 'verdict' | 'covers' | 'redScopes'>;
type Run = Pick<ValidationRow, 'n' | 'commitN' | 'purpose' | 'status' | 'covers' | 'endedAt'>;

export interface Stretch {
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
  scope?: string;
}

/** Beyond this many, trying each scope alone costs more than it tells. */
const MAX_SCOPES_APART = 16;

/** The scopes that a red commit is tried in, one by one. */
export function scopesApart({ covers }: Commit, allScopes: string[]): string[] {
  const scopes = isEvery(covers ?? []) ? allScopes : (covers ?? []);
  return scopes.length > 1 && scopes.length <= MAX_SCOPES_APART ? scopes : [];
}

const counts = ({ status }: Run): boolean => status !== 'lost' && status !== 'cancelled';
const isTried = ({ runs }: Stretch, commit: Commit): boolean =>
  commit.verdict !== null || runs.some((run) => run.commitN === commit.n && counts(run));

/** The commits that may be the first bad one, less the oldest red one. Undefined where there is nothing to find. */
export function suspects({ commits, onGreen }: Stretch): Commit[] | undefined {
  const red = commits.findIndex(({ verdict }) => verdict === 'red');
  return onGreen && red >= 0 ? commits.slice(0, red) : undefined;
}

function newestHead(stretch: Stretch): Choice[] {
  const head = stretch.commits.at(-1);
  return head && !isTried(stretch, head) ? [{ commit: head.n, purpose: 'head' }] : [];
}

/** One round of the search cuts the suspects into equal parts, with every free slot. */
function probes(stretch: Stretch, slots: number): Choice[] {
  const all = suspects(stretch) ?? [];
  if (stretch.runs.some((run) => run.endedAt === null && all.some(({ n }) => n === run.commitN))) return [];
  const untried = all.filter((commit) => !isTried(stretch, commit));
  const count = Math.min(slots, untried.length);
  return Array.from({ length: count }, (_, index) => ({
    commit: Number(untried[Math.floor(((index + 1) * (untried.length + 1)) / (count + 1)) - 1]?.n),
    purpose: 'search',
  }));
}

/** A commit whose scopes have begun is finished before the newest red one is taken up. */
function loneScopes({ commits, runs, allScopes }: Stretch): Choice[] {
  const apart = runs.filter(({ purpose }) => purpose === 'scope');
  const red = commits.filter(({ verdict }) => verdict === 'red');
  const commit =
    red.find(({ n, redScopes }) => !redScopes && apart.some((run) => run.commitN === n)) ?? red.at(-1);
  if (!commit || commit.redScopes) return [];
  return scopesApart(commit, allScopes)
    .filter(
      (scope) => !apart.some((run) => run.commitN === commit.n && run.covers?.[0] === scope && counts(run)),
    )
    .map((scope) => ({ commit: commit.n, purpose: 'scope', scope }));
}

/** What to validate next. The three purposes take turns, so that a stream of heads cannot starve the search. */
export function choose(stretch: Stretch, slots: number): Choice[] {
  const lastTurn = ([first]: Choice[]): number =>
    stretch.runs.findLast((run) => run.purpose === first?.purpose)?.n ?? 0;
  const head = newestHead(stretch);
  return [head, probes(stretch, Math.max(1, slots - head.length)), loneScopes(stretch)]
    .sort((a, b) => lastTurn(a) - lastTurn(b))
    .flat()
    .slice(0, Math.max(0, slots));
}
