import type { ForgeConfig } from '@landq/config';
import { OWN_CHECK } from '@landq/contracts';
import type { Forge, Pull } from './forge';
import { dependenciesIn } from './references';

/** Either `flaw` says why the pull request can never land as it is described, or it waits for `awaited`. */
export interface Dependencies {
  flaw?: string;
  awaited: number[];
}

/** A squashed pull request may read as closed. landq's status on it is a success only if it has landed. */
async function hasLanded(forge: Forge, { state, sha }: Pull): Promise<boolean> {
  if (state !== 'closed') return state === 'merged';
  return (await forge.checks(sha)).some((check) => check.name === OWN_CHECK && check.state === 'passed');
}

/** Follows the open pull requests that `path` depends on, and returns the first path that comes back on itself. */
async function findCircle(
  forge: Forge,
  config: ForgeConfig,
  path: Pull[],
  seen: Set<number>,
): Promise<number[] | undefined> {
  const numbers = path.map(({ number }) => number);
  for (const next of dependenciesIn(config, path.at(-1)?.description ?? '').pulls) {
    if (numbers.includes(next)) return [...numbers, next];
    if (seen.has(next)) continue;
    seen.add(next);
    const pull = await forge.pull(next);
    const circle = pull?.state === 'open' && (await findCircle(forge, config, [...path, pull], seen));
    if (circle) return circle;
  }
  return undefined;
}

/** `beneath` are the pull requests that land before this one in the same push. */
export async function readDependencies(
  forge: Forge,
  config: ForgeConfig,
  pull: Pull,
  beneath: number[],
): Promise<Dependencies> {
  const flawed = (why: string): Dependencies => ({ flaw: `#${pull.number} depends on ${why}.`, awaited: [] });
  const { pulls, foreign } = dependenciesIn(config, pull.description);
  if (foreign[0] !== undefined)
    return flawed(
      `${JSON.stringify(foreign[0])}, but Depends-On takes only pull requests of ${config.repo}, such as #12`,
    );

  const circle = await findCircle(forge, config, [pull], new Set());
  if (circle) return flawed(`pull requests that form a circle: ${circle.map((n) => `#${n}`).join(' → ')}`);

  const awaited: number[] = [];
  for (const number of pulls.filter((n) => !beneath.includes(n))) {
    const other = await forge.pull(number);
    if (!other) return flawed(`#${number}, which is not a pull request`);
    if (other.state === 'open') awaited.push(number);
    else if (!(await hasLanded(forge, other))) return flawed(`#${number}, which was closed without landing`);
  }
  return { awaited };
}
