import { UserError } from '@landq/contracts';
import { readRemote, type Repository } from '@landq/repository';
import type { PinnedChange } from '@landq/storage';

export interface Pinned {
  changes: PinnedChange[];
  /** Where the target stood at that moment. */
  tip: string;
}

const COMMIT_ID = /^[0-9a-f]{7,40}$/i;

/** The full refs that a name may stand for. A branch wins over a tag. */
const readingsOf = (name: string): string[] =>
  name.startsWith('refs/') ? [name, `refs/heads/${name}`] : [`refs/heads/${name}`, `refs/tags/${name}`];

function unknown(ref: string, refs: Map<string, string>): UserError {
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
export async function pinChanges(repository: Repository, written: string[]): Promise<Pinned> {
  const names = written.map((name) => name.trim());
  const option = names.find((name) => name.startsWith('-'));
  if (option) {
    throw new UserError(
      'invalid',
      `${JSON.stringify(option)} looks like an option, not a change. A branch with such a name goes by refs/heads/NAME.`,
    );
  }

  const { refs, tip } = await readRemote(repository, names.flatMap(readingsOf));
  const changes: PinnedChange[] = [];
  for (const ref of names) {
    const fullRef = readingsOf(ref).find((reading) => refs.has(reading)) ?? null;
    let sha = fullRef ? refs.get(fullRef) : undefined;
    if (!sha && COMMIT_ID.test(ref)) sha = await repository.remote.findCommit(ref.toLowerCase());
    if (!sha) throw unknown(ref, refs);
    changes.push({ ref, fullRef, sha });
  }
  return { changes, tip };
}
