import type { Ending } from '@landq/contracts';
import { applyChange, type Commit, firstParentsBetween, type Ident, type Recipe } from '@landq/git';
import type { QueueContext } from '@landq/worker';

// After a restore from a backup, requests that have landed since are in flight again. landq makes the same commits
// from the same request, so it can recognise them on the target, whatever has happened to their content since.

const WHOLE_HISTORY = 2 ** 31 - 1;

const isSameIdent = (a: Ident, b: Ident): boolean => a.email === b.email && a.date === b.date;

/** Whether a commit has the committer, date and description that landq would give the recipe's. */
function resembles(commit: Commit, { strategy, committer, author, message }: Recipe): boolean {
  if (!isSameIdent(commit.committer, committer)) return false;
  return (
    strategy === 'rebase' || (isSameIdent(commit.author, author) && commit.message.trim() === message.trim())
  );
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
    const reason = { kind: 'already-landed', message: `It had landed already, as ${landedSha}.` } as const;
    endings.set(n, { status: 'landed', reason, landedSha });
  }
  return endings;
}
