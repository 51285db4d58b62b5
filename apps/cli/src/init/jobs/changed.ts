import { quote } from '../../project/shell';
import type { Step } from '../checks/check';

/** With one of these words, a tool chooses its work by comparing the checkout with another commit. */
const COMPARES =
  /^(affected(:\w+)?|format:check|--(affected|base|since|changed|changedSince|lastCommit)(=.*)?)$|\bHEAD[~^]|\borigin\/|\[[\w/-]+\](\^?\.\.\.)?$/;
/** With one of these and no commit after it, a tool looks only at the edits that are not committed. */
const UNCOMMITTED = /( --(changed|onlyChanged|uncommitted)|\bjest\b.* -o)( -|$)/;

const callsOf = ({ reached }: Step): string[][] =>
  reached
    .filter(({ isFollowed }) => !isFollowed)
    .map(({ words }) => words)
    .filter((words) => words[0] !== 'git' || words.includes('diff'));

const readsEdits = (step: Step): boolean => callsOf(step).some((words) => UNCOMMITTED.test(words.join(' ')));

const compares = (step: Step): boolean =>
  readsEdits(step) || callsOf(step).some((words) => words.some((word) => COMPARES.test(word)));

/** Older files may not pass a lint that is meant for new ones, and a released package has no changeset. */
const suitsAllFiles = (step: Step): boolean =>
  [...step.kinds].some((kind) => kind !== 'lint') && !callsOf(step).flat().includes('changeset');

/**
 * The lines for a job that checks only what has changed. A candidate may have many commits, and the bare target has no
 * change. So the checkout gets one commit on top of a base, and each usual name for that base leads to it.
 */
export function changePrelude(steps: Step[], target: string): string[] {
  const comparing = steps.filter(compares);
  if (comparing.length === 0) return [];
  const base = quote(`origin/${target}`);
  const empty = '"$(git commit-tree -p HEAD -m Empty "$(git mktree </dev/null)")"';
  const change = `"$(git commit-tree -p ${base} -m Change 'HEAD^{tree}')"`;
  return [
    ...(comparing.some(suitsAllFiles)
      ? [`if git diff --quiet ${base} HEAD --; then git update-ref refs/remotes/${base} ${empty}; fi`]
      : []),
    `git update-ref ${quote(`refs/heads/${target}`)} ${base}`,
    `git reset --soft ${comparing.some(readsEdits) ? base : change} --`,
    `export NX_BASE=${base} TURBO_SCM_BASE=${base} LANDQ_HEAD_SHA="$(git rev-parse HEAD)"`,
  ];
}
