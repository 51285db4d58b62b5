import { coversAll, type Scopes } from '../scopes';

// A change is blamed only if it failed, CI was then seen to work without it, and it then failed again. One outage or
// one flake cannot explain all three results.

/** One run of CI. Its end is infinite while it runs. */
export interface Trial {
  covers: Scopes;
  startedSec: number;
  endedSec: number;
}

type Failure = Omit<Trial, 'startedSec'>;

export type Step = 'check-ci' | 'try-again' | 'blame';

/** Whether a pass of `control` shows that CI worked after `failure`. */
export const followsUp = (control: Omit<Trial, 'endedSec'>, failure: Failure): boolean =>
  control.startedSec >= failure.endedSec && coversAll(control.covers, failure.covers);

/**
 * Returns what follows a change's `failure`. `passesWithout` are passed runs of content that the change is put on, and
 * `laterFailures` are the change's own. The line and stovepipe both decide by this.
 */
export function stepAfter(
  failure: Failure,
  passesWithout: readonly Trial[],
  laterFailures: readonly Trial[],
): Step {
  const controls = passesWithout.filter((pass) => followsUp(pass, failure));
  if (controls.length === 0) return 'check-ci';
  const failedAgain = laterFailures.some(({ startedSec }) =>
    controls.some(({ endedSec }) => endedSec <= startedSec),
  );
  return failedAgain ? 'blame' : 'try-again';
}
