/** Why a run is repeated at once, in the same slot, before its result counts. */
export type RepeatCause = 'retry' | 'flake' | 'no-verdict';

/** How many repeats of each cause led to a run. */
export type Repeats = Partial<Record<RepeatCause, number>>;

/** A run that gives no verdict twice in a row holds up the line as a failure does. */
const NO_VERDICT_REPEATS = 1;

/**
 * Returns the counts of the run that repeats an unsuccessful one, or undefined if its result counts. A run is a `flake`
 * only for as long as the rules for failed tests allow another repeat.
 */
export function repeatAfter(
  ending: 'failure' | 'flake' | 'no-verdict',
  before: Repeats,
  retries: number,
): Repeats | undefined {
  const cause = ending === 'failure' ? 'retry' : ending;
  const limit = { retry: retries, flake: Infinity, 'no-verdict': NO_VERDICT_REPEATS }[cause];
  const count = before[cause] ?? 0;
  return count < limit ? { ...before, [cause]: count + 1 } : undefined;
}

/** How many failures of the same content led to a run. */
export const failuresBefore = ({ retry = 0, flake = 0 }: Repeats): number => retry + flake;
