import { shortSha } from '@landq/contracts';
import { type Clone, type Commit, commitsTouching, merge } from '@landq/git';
import { type ForgeContext, observeTarget } from '@landq/queue';

/** The forges and landq all put a pull request's number in the subject of the commit that lands it. */
const PULL_IN_SUBJECT = /^Merge (?:pull request )?(#\d+)|\((#\d+)\)(?: from \S+ into \S+)?$/;

function nameOf({ sha, message }: Commit): string {
  const [, merged, squashed] = PULL_IN_SUBJECT.exec(message.split('\n')[0] ?? '') ?? [];
  return merged ?? squashed ?? shortSha(sha);
}

async function conflictsAt(clone: Clone, commit: string | undefined, sha: string): Promise<string[]> {
  const merged = commit === undefined ? undefined : await merge(clone, commit, sha);
  return merged && 'conflicts' in merged ? merged.conflicts : [];
}

/** Names the changes on the target with which a conflict in one of `paths` began. Others may have edited those files too. */
export async function rivalsOf(queueContext: ForgeContext, sha: string, paths: string[]): Promise<string[]> {
  const { clone, remote } = queueContext;
  const { tip } = await observeTarget(queueContext);
  if ((await remote.fetch([{ sha }, { sha: tip }])).size > 0) return [];
  const names = new Set<string>();
  for (const commit of (await commitsTouching(clone, sha, tip, paths)).toReversed()) {
    const before = await conflictsAt(clone, commit.parents[0], sha);
    const after = await conflictsAt(clone, commit.sha, sha);
    if (after.some((path) => paths.includes(path) && !before.includes(path))) names.add(nameOf(commit));
  }
  return [...names];
}
