import { type Ending, rejection } from '@landq/contracts';
import {
  type Commit,
  commitsBetween,
  findRevert,
  newLfsPointers,
  type Recipe,
  workEndingIn,
} from '@landq/git';
import { EVERY_SCOPE, isEvery, unionOf } from '@landq/planner';
import {
  listScopesFor,
  bringsBackPurged,
  findLandedBetween,
  misdirection,
  recipeFor,
  seesIgnoredFiles,
  vanished,
} from '@landq/queue';
import { findPurgedCommits, type PinnedChange, type RequestRow } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { requestsBeneath } from './beneath';
import { mergedWorkBeneath } from './continued';
import type { Fetched } from './fetched';

interface Scoped {
  scopes: string[];
  listed?: string[];
  scopeNote?: string;
  redrawsScopes?: boolean;
}

const MAX_AUTHORS_KEPT = 20;

export type Examined =
  { ending: Ending } | ({ recipes: Recipe[]; requires: number[]; authors: string[] } & Scoped);

/** A change with no commits of its own counts as landed, unless it is no commit at all or has been reverted. */
async function flawOfMerged(
  { clone }: QueueContext,
  tip: string,
  { ref, sha }: PinnedChange,
): Promise<string | undefined> {
  if (!(await clone.commitNamed(sha))) return `${ref} is not a commit.`;
  const work = (await clone.isAncestor(sha, tip)) ? await workEndingIn(clone, sha, tip) : undefined;
  const revert = work && (await findRevert(clone, work, tip));
  return (
    revert &&
    `${ref} (${sha}) was merged and has since been reverted by ${revert}. Submit a new commit that reverts the revert.`
  );
}

/** Returns the oldest of `commits` that the target once had. It has none of them now. */
async function firstPurged(
  { db, queue }: QueueContext,
  { tipSeen }: RequestRow,
  commits: Commit[],
): Promise<string | undefined> {
  const shas = commits.map(({ sha }) => sha);
  const purged = await findPurgedCommits(db, queue, shas);
  return shas.find((sha) => purged.has(sha) || sha === tipSeen);
}

function isUnrelated(commits: Commit[]): boolean {
  const own = new Set(commits.map(({ sha }) => sha));
  return commits.every(({ parents }) => parents.every((parent) => own.has(parent)));
}

/** The target may have gained scopes since the change was branched off, and the change may add some. */
async function listScopes(
  queueContext: QueueContext,
  tip: string,
  heads: string[],
): Promise<string[] | undefined> {
  const names: string[] = [];
  for (const to of [tip, ...heads]) {
    const listed = await listScopesFor(queueContext, queueContext.config.build, {
      target: tip,
      from: tip,
      to,
    });
    if (!listed) return undefined;
    names.push(...listed);
  }
  return unionOf(names);
}

async function scopesOf(queueContext: QueueContext, tip: string, recipes: Recipe[]): Promise<Scoped> {
  const { config } = queueContext;
  if (config.scopes === 'all' && !config.ignore) return { scopes: [EVERY_SCOPE] };
  const every = async (why: string | undefined, redrawsScopes?: boolean): Promise<Scoped> => ({
    scopes: [EVERY_SCOPE],
    listed: await listScopes(
      queueContext,
      tip,
      recipes.map(({ sha }) => sha),
    ),
    scopeNote: why && `It affects every scope: ${why}.`,
    redrawsScopes,
  });
  let scopes: string[] = [];
  let hasIgnored = false;
  for (const { sha, absorbed } of recipes) {
    const from = (await queueContext.clone.mergeBase(sha, [tip, ...absorbed])) ?? tip;
    const affected = await queueContext.analyser.affected({ target: tip, from, to: sha });
    if (isEvery(affected.scopes)) return every(affected.why, affected.redraws);
    scopes = unionOf(scopes, affected.scopes);
    hasIgnored ||= affected.isIgnored ?? false;
  }
  if (scopes.length > 0 || (hasIgnored && seesIgnoredFiles(config.build))) return { scopes };
  return every(
    hasIgnored ? 'it edits only ignored files, and no job reads the whole tree' : 'its diff is empty',
  );
}

/** A request that a backup holds as just accepted may have landed after the backup was made. */
async function landedSinceAccepted(
  queueContext: QueueContext,
  { n, tipSeen }: RequestRow,
  recipes: Recipe[],
  tip: string,
): Promise<Ending | undefined> {
  if (tipSeen === tip || (await queueContext.remote.fetch([{ sha: tipSeen }])).size > 0) return undefined;
  return (await findLandedBetween(queueContext, new Map([[n, recipes]]), tipSeen, tip)).get(n);
}

/** Works out, from git and the requests before it, what a request would add to the target. */
export async function examine(
  queueContext: QueueContext,
  fetched: Fetched,
  request: RequestRow,
): Promise<Examined> {
  const { clone } = queueContext;
  const { tip } = fetched;
  const misdirected = misdirection(queueContext, request, fetched.target);
  if (misdirected) return { ending: misdirected };

  const recipes: Recipe[] = [];
  const requires = new Set<number>();
  const authors = new Set<string>();

  for (const change of request.changes) {
    if (fetched.gone.has(change.sha)) return { ending: vanished(change) };
    const stack = recipes.map(({ sha }) => sha);
    const commits =
      stack.length > 0
        ? await commitsBetween(clone, [tip, ...stack], [change.sha])
        : (fetched.commits.get(change.sha) ?? []);
    if (commits.length === 0) {
      const flaw = await flawOfMerged(queueContext, tip, change);
      if (flaw) return { ending: rejection('invalid', flaw) };
      continue;
    }
    const purged = await firstPurged(queueContext, request, commits);
    if (purged) return { ending: bringsBackPurged(change.ref, purged) };
    if (isUnrelated(commits))
      return { ending: rejection('invalid', `${change.ref} shares no history with the target.`) };

    const [pointer] = change.pull?.fork
      ? await newLfsPointers(
          clone,
          commits.map(({ sha }) => sha),
        )
      : [];
    if (pointer !== undefined) {
      const message = `${change.ref} comes from a fork and adds the LFS file ${JSON.stringify(pointer)}, whose content is stored only in that fork. Push it, with git-lfs, to a branch of this repository.`;
      return { ending: rejection('invalid', message) };
    }

    const merged = await mergedWorkBeneath(queueContext, tip, change, commits, stack);
    if ('ending' in merged) return merged;
    const beneath = await requestsBeneath(queueContext, fetched, request, change, commits);
    if ('ending' in beneath) return beneath;
    for (const n of beneath.requires) requires.add(n);
    const absorbed = [
      ...new Set([...recipes.flatMap((recipe) => recipe.absorbed), ...stack, ...beneath.absorbed]),
    ];
    const own =
      beneath.absorbed.length > 0 ? await commitsBetween(clone, [tip, ...absorbed], [change.sha]) : commits;
    for (const { author } of own) authors.add(author.name).add(author.email);
    const recipe = recipeFor(queueContext.config, request, change, own.length > 0 ? own : commits, absorbed);
    const continues = [...merged.continues, ...beneath.continues];
    recipes.push(continues.length > 0 ? { ...recipe, continues } : recipe);
  }

  if (recipes.length === 0) {
    const reason = { kind: 'already-landed', message: 'It was on the target already.' } as const;
    return { ending: { status: 'landed', reason, landedSha: tip } };
  }
  const ending = await landedSinceAccepted(queueContext, request, recipes, tip);
  if (ending) return { ending };
  return {
    recipes,
    requires: [...requires],
    authors: [...authors].slice(0, MAX_AUTHORS_KEPT),
    ...(await scopesOf(queueContext, tip, recipes)),
  };
}
