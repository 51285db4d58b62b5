import { resolve } from 'node:path';
import type { QueueView } from '@landq/contracts';
import { canonicalUrl, tryGit } from '@landq/git';

/** A repository's host and path, which are the same whether it is reached by ssh or HTTP. */
function placeOf(url: string): string {
  const plain = canonicalUrl(url).replace(/^file:\/\//, '');
  const [, host, path] =
    /^\w+:\/\/([^/:]+)(?::\d+)?\/(.*)/.exec(plain) ?? /^(?:[^/@]*@)?([^/:]+):\/?(.*)/.exec(plain) ?? [];
  return host ? `${host}/${path}`.toLowerCase() : resolve(plain);
}

async function outputOf(...args: string[]): Promise<string | undefined> {
  const { code, stdout } = await tryGit(args);
  return code === 0 ? stdout.trim() : undefined;
}

/** How many commits of `change` the target lacks, as far as this clone knows both. */
async function distance(remote: string, target: string | null, change: string): Promise<number | undefined> {
  for (const name of [change, `refs/remotes/${remote}/${change}`]) {
    const count = await outputOf(
      'rev-list',
      '--count',
      '--end-of-options',
      `refs/remotes/${remote}/${target ?? 'HEAD'}..${name}`,
      '--',
    );
    if (count !== undefined) return Number(count);
  }
  return undefined;
}

/**
 * The queues of the repository that the present folder is a clone of. Among several, it keeps those whose target
 * `change` was branched from, unless the clone lacks one of the targets and so cannot tell.
 */
export async function queuesOfClone(queues: QueueView[], change = 'HEAD'): Promise<QueueView[]> {
  const listed = ((await outputOf('remote', '--verbose')) ?? '').matchAll(/^(\S+)\t(.*) \(fetch\)/gm);
  const remotes = new Map([...listed].map(([, name = '', url = '']) => [placeOf(url), name]));
  const own = queues.filter(({ repo }) => remotes.has(placeOf(repo)));
  if (own.length < 2) return own;

  const distances = await Promise.all(
    own.map(({ repo, target }) => distance(String(remotes.get(placeOf(repo))), target, change)),
  );
  if (distances.includes(undefined)) return own;
  const nearest = Math.min(...distances.map(Number));
  return own.filter((_, at) => distances[at] === nearest);
}
