import { OWN_CHECK } from '@landq/contracts';
import type { Forge, Pull } from './forge';
import { addressOf, dependenciesIn, type Home, type Reference } from './references';

/** A repository that has a queue. */
export interface Repository extends Home {
  forge(): Promise<Forge>;
}

/** Either `flaw` says why the pull request can never land as it is described, or it waits for `awaited`. */
export interface Dependencies {
  flaw?: string;
  /** Each is named as in `#12` or `acme/api#12`. */
  awaited: string[];
}

type Link = Reference<Repository>;

const keyOf = ({ home, number }: Link): string => `${addressOf(home)}#${number}`;

/** A squashed pull request may read as closed. landq's status on it is a success only if it has landed. */
async function hasLanded(forge: Forge, { state, sha }: Pull): Promise<boolean> {
  if (state !== 'closed') return state === 'merged';
  return (await forge.checks(sha)).some((check) => check.name === OWN_CHECK && check.state === 'passed');
}

/** Follows the open pull requests that `next` leads to, and returns the first path that comes back on itself. */
async function findCircle(
  known: Repository[],
  path: Link[],
  next: Link[],
  seen: Set<string>,
): Promise<Link[] | undefined> {
  for (const link of next) {
    if (path.map(keyOf).includes(keyOf(link))) return [...path, link];
    if (seen.has(keyOf(link))) continue;
    seen.add(keyOf(link));
    const pull = await (await link.home.forge()).pull(link.number);
    const further = pull?.state === 'open' ? dependenciesIn(link.home, pull.description, known).pulls : [];
    const circle = await findCircle(known, [...path, link], further, seen);
    if (circle) return circle;
  }
  return undefined;
}

/** `beneath` are the pull requests that land before this one in the same push. `others` may include its own repository. */
export async function readDependencies(
  { forge, config, others }: { forge: Forge; config: Home; others: Repository[] },
  pull: Pull,
  beneath: number[],
): Promise<Dependencies> {
  const own: Repository = { url: config.url, repo: config.repo, forge: async () => forge };
  const known = [own, ...others];
  const nameOf = ({ home, number }: Link): string =>
    `${home === own ? '' : home.url === own.url ? home.repo : `${home.url}/${home.repo}`}#${number}`;
  const flawed = (why: string): Dependencies => ({ flaw: `#${pull.number} depends on ${why}.`, awaited: [] });

  const { pulls, foreign } = dependenciesIn(own, pull.description, known);
  if (foreign[0] !== undefined)
    return flawed(
      `${JSON.stringify(foreign[0])}, but Depends-On takes only pull requests of a repository that has a queue, such as #12 or ${config.repo}#12`,
    );

  const circle = await findCircle(known, [{ home: own, number: pull.number }], pulls, new Set());
  if (circle) return flawed(`pull requests that form a circle: ${circle.map(nameOf).join(' → ')}`);

  const awaited: string[] = [];
  for (const link of pulls.filter(({ home, number }) => home !== own || !beneath.includes(number))) {
    const itsForge = await link.home.forge();
    const other = await itsForge.pull(link.number);
    if (!other) return flawed(`${nameOf(link)}, which is not a pull request`);
    if (other.state === 'open') awaited.push(nameOf(link));
    else if (!(await hasLanded(itsForge, other)))
      return flawed(`${nameOf(link)}, which was closed without landing`);
  }
  return { awaited };
}
