import type { CommitFiles } from '../../project/commit-files';
import { type Kind, kindsOf } from '../../project/kinds';
import { reachOf } from '../../project/reach';
import type { Check, Step } from './check';

export async function stepOf(
  files: CommitFiles,
  script: string,
  { folder = '.', env = {}, shell = 'sh -e' }: Partial<Step> = {},
): Promise<Step> {
  const reached = await reachOf(files, script, folder);
  return { script, folder, env, shell, reached, kinds: kindsOf(reached) };
}

const KINDS: Kind[] = ['test', 'types', 'lint', 'build'];

const mainKindOf = ({ kinds }: Step): Kind | undefined => KINDS.find((kind) => kinds.has(kind));

/** Only a step that is known to test, lint or check types is taken to leave nothing that later steps need. */
const mayPrepare = ({ kinds }: Step): boolean =>
  kinds.size === 0 || kinds.has('build') || kinds.has(undefined);

/** Gives each kind of step a check of its own, with all the earlier steps that may prepare for it. */
export function splitByKind(check: Check): Check[] {
  const { steps } = check;
  const first = steps.findIndex((step) => !mayPrepare(step));
  // An unknown step may read what a check has written, as `git diff --exit-code` does after a formatter.
  if (first < 0 || steps.slice(first).some((step) => !mainKindOf(step))) return [check];
  const parts = KINDS.flatMap((kind) => {
    const last = steps.findLastIndex((step) => mainKindOf(step) === kind);
    const own = steps.slice(0, last + 1).filter((step) => mainKindOf(step) === kind || mayPrepare(step));
    return last < 0 ? [] : { ...check, name: kind, steps: own };
  });
  const needed = withoutRepeats(parts);
  return needed.length > 1 ? needed : [check];
}

const keyOf = ({ script, folder, env }: Step): string =>
  JSON.stringify([script.replace(/^(npm|pnpm|yarn) run /, '$1 '), folder, env]);

/** Drops each check with whose steps another begins. */
export function withoutRepeats(checks: Check[]): Check[] {
  const beginsWith = (long: Check, short: Check): boolean =>
    short.steps.every((step, at) => long.steps[at] && keyOf(long.steps[at]) === keyOf(step));
  return checks.filter(
    (check, at) =>
      !checks.some(
        (other, its) => (other.steps.length > check.steps.length || its < at) && beginsWith(other, check),
      ),
  );
}
