import { type Destination, UserError } from '@landq/contracts';
import { destinationOf, hasForge, readRemote } from '@landq/queue';
import type { PinnedChange } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { pinPull, pullNamed, type Purpose } from './pin-pull';
import { pinPullBehind } from './pull-behind';

/** A request's changes, each fixed to a commit. */
export interface Pinned {
  changes: PinnedChange[];
  /** Where the target stood at that moment. */
  tip: string;
  destination: Destination;
}

const COMMIT_ID = /^[0-9a-f]{7,40}$/i;

/** The full refs that a name may stand for. A branch wins over a tag. */
const readingsOf = (name: string): string[] =>
  name.startsWith('refs/') ? [name, `refs/heads/${name}`] : [`refs/heads/${name}`, `refs/tags/${name}`];

function unknown(ref: string, refs: Map<string, string>): UserError {
  if (/^#\d+$|^https?:/.test(ref)) {
    return new UserError(
      'unknown-change',
      `${JSON.stringify(ref)} is no branch, and the queue has no "forge" to look up a pull request on.`,
    );
  }
  const short = ref.replace(/^[^/]+\//, '');
  const hint = refs.has(`refs/heads/${short}`)
    ? `Did you mean ${JSON.stringify(short)}?`
    : 'Has it been pushed?';
  return new UserError(
    'unknown-change',
    `The remote has no branch, tag or commit ${JSON.stringify(ref)}. ${hint}`,
  );
}

/** Pins each change to its SHA. Names are only looked up in the remote's own list, and never handed to git. */
export async function pinChanges(
  queueContext: QueueContext,
  written: string[],
  purpose: Purpose,
): Promise<Pinned> {
  const names = written.map((name) => name.trim());
  const option = names.find((name) => name.startsWith('-'));
  if (option) {
    throw new UserError(
      'invalid',
      `${JSON.stringify(option)} looks like an option, not a change. A branch with such a name goes by refs/heads/NAME.`,
    );
  }

  const { refs, tip, target } = await readRemote(queueContext, names.flatMap(readingsOf));
  const changes: PinnedChange[] = [];
  for (const ref of names) {
    const number = hasForge(queueContext) ? pullNamed(queueContext.config.forge, ref) : undefined;
    if (hasForge(queueContext) && number !== undefined) {
      changes.push(await pinPull(queueContext, ref, number, changes, purpose));
      continue;
    }
    if (queueContext.config.forge?.pullsOnly && purpose !== 'try')
      throw new UserError(
        'invalid',
        `The queue ${queueContext.queue} takes only pull requests, such as "#12".`,
      );
    const fullRef = readingsOf(ref).find((reading) => refs.has(reading)) ?? null;
    let sha = fullRef ? refs.get(fullRef) : undefined;
    if (!sha && COMMIT_ID.test(ref)) sha = await queueContext.remote.findCommit(ref.toLowerCase());
    if (!sha) throw unknown(ref, refs);
    const change = { ref, fullRef, sha };
    changes.push(
      hasForge(queueContext) ? await pinPullBehind(queueContext, change, changes, purpose) : change,
    );
  }
  return { changes, tip, destination: destinationOf(queueContext, target) };
}
