import type { Ending } from '@landq/contracts';
import {
  applyChange,
  type Commit,
  commitsBetween,
  firstParentsBetween,
  type Ident,
  type Recipe,
} from '@landq/git';
import type { RequestRow } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { committerOf, isSquashMessageOf } from './recipe';

// After a restore from a backup, requests that have landed since are in flight again. landq makes the same commits
// from the same request, so it can recognise them on the target, whatever has happened to their content since.

const WHOLE_HISTORY = 2 ** 31 - 1;

const isSameIdent = (a: Ident, b: Ident): boolean => a.email === b.email && a.date === b.date;

type Described = Pick<Commit, 'author' | 'message'>;

const isDescribedAlike = (a: Described, b: Described): boolean =>
  isSameIdent(a.author, b.author) && a.message.trim() === b.message.trim();

const landedAs = (landedSha: string): Ending => ({
  status: 'landed',
  reason: { kind: 'already-landed', message: `It had landed already, as ${landedSha}.` },
  landedSha,
});

/** Whether a commit has the committer, date and description that landq would give the recipe's. */
function resembles(commit: Commit, recipe: Recipe): boolean {
  if (!isSameIdent(commit.committer, recipe.committer)) return false;
  return recipe.strategy === 'rebase' || isDescribedAlike(commit, recipe);
}

/** Returns the commit of `line` with which the recipe landed, if it did. */
async function arrivalOf(
  { clone, remote }: QueueContext,
  recipe: Recipe,
  line: Commit[],
): Promise<string | undefined> {
  const holder = line.find(({ sha, parents }) => sha === recipe.sha || parents.slice(1).includes(recipe.sha));
  if (holder) return holder.sha;

  const similar = line.filter((commit) => resembles(commit, recipe));
  if (similar.length === 0) return undefined;
  // Without the change's commit nothing can be made again. The author, both dates and the message then decide.
  if ((await remote.fetch([{ sha: recipe.sha }])).size > 0)
    return similar.find(({ author }) => isSameIdent(author, recipe.author))?.sha;

  for (const [at, { parents }] of similar.entries()) {
    const [parent] = parents;
    const applied = parent && (await applyChange(clone, parent, recipe));
    if (!applied || 'conflicts' in applied || applied.commit === parent) continue;
    // Trees are compared, since a signature makes a commit's ID differ each time.
    const tree = await clone.treeOf(applied.commit);
    for (const { sha } of similar.slice(at)) if ((await clone.treeOf(sha)) === tree) return sha;
  }
  return undefined;
}

/** Finds which of the requests have landed in `from..tip`, and returns their endings. Both commits must be in the clone. */
export async function findLandedBetween(
  queueContext: QueueContext,
  requests: Map<number, Recipe[]>,
  from: string,
  tip: string,
): Promise<Map<number, Ending>> {
  const endings = new Map<number, Ending>();
  if (requests.size === 0 || from === tip) return endings;
  const { clone } = queueContext;
  const line = await clone.remember(`line ${from} ${tip}`, () =>
    firstParentsBetween(clone, from, tip, WHOLE_HISTORY),
  );
  for (const [n, recipes] of requests) {
    const arrivals = [];
    for (const recipe of recipes) arrivals.push(await arrivalOf(queueContext, recipe, line));
    const landedSha = arrivals.at(-1);
    if (!landedSha || arrivals.includes(undefined)) continue;
    endings.set(n, landedAs(landedSha));
  }
  return endings;
}

/**
 * Finds a request that is still held for its pull request on the target, whose `tip` must be in the clone. Its recipe
 * cannot be made again: that depends on the title and on the requests beneath it when it entered the line.
 */
export async function findLandedWhileHeld(
  { clone, config, remote }: QueueContext,
  request: RequestRow,
  tip: string,
): Promise<Ending | undefined> {
  const { pull, sha } = request.changes.at(-1) ?? {};
  if (!pull || !sha || (await remote.fetch([{ sha }])).size > 0) return undefined;
  const own = await commitsBetween(clone, [tip], [sha]);
  // An earlier commit may have landed with a request beneath this one.
  const last = own.findLast(({ parents }) => parents.length < 2);
  const isMadeFromPull = (commit: Commit): boolean =>
    commit.parents.slice(1).includes(sha) ||
    (last !== undefined && isDescribedAlike(commit, last)) ||
    (isSquashMessageOf(pull, commit.message) && own.some(({ author }) => isSameIdent(author, commit.author)));

  const committer = committerOf(config, request);
  const landed = (await firstParentsBetween(clone, sha, tip, WHOLE_HISTORY)).findLast(
    (commit) => isSameIdent(commit.committer, committer) && isMadeFromPull(commit),
  );
  return landed && landedAs(landed.sha);
}
