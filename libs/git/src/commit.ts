import { TransientFault } from '@landq/faults';
import type { Clone } from './clone';

export interface Ident {
  name: string;
  email: string;
  /** The Unix time and the time zone, as in `1700000000 +0100`. */
  date: string;
}

export interface CommitSpec {
  tree: string;
  parents: string[];
  message: string;
  author: Ident;
  committer: Ident;
}

/**
 * Signs commits. Signing a commit twice gives two different commits, so the first is stored and every host
 * uses it.
 */
export interface Signer {
  format: 'ssh' | 'openpgp' | 'x509';
  key: string;
  /** Returns the signed commit object that is stored for the ID of an unsigned commit, if there is one. */
  recall(unsigned: string): Promise<string | undefined>;
  /** Stores the signed commit object unless one is stored already, and returns whichever is stored. */
  keep(unsigned: string, signed: string): Promise<string>;
}

/** Repairs a name, email or date that a remote would refuse. Old histories sometimes contain them. */
function sanitised({ name, email, date }: Ident, fallbackDate: string): Ident {
  const stripped = (text: string): string => text.replace(/[<>\n]/g, '').trim();
  return {
    name: /[\p{L}\p{N}]/u.test(name) ? stripped(name) : 'unknown',
    email: stripped(email),
    date: /^\d+ [+-]\d{4}$/.test(date) ? date : fallbackDate,
  };
}

function commitObject({ tree, parents, author, committer, message }: CommitSpec): string {
  const line = ({ name, email, date }: Ident): string => `${name} <${email}> ${date}`;
  const headers = [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`)];
  return [...headers, `author ${line(author)}`, `committer ${line(committer)}`, '', message].join('\n');
}

const identEnv = (role: string, { name, email, date }: Ident): NodeJS.ProcessEnv => ({
  [`GIT_${role}_NAME`]: name,
  [`GIT_${role}_EMAIL`]: email,
  [`GIT_${role}_DATE`]: `@${date}`,
});

function signWithGit(clone: Clone, spec: CommitSpec, { format, key }: Signer): Promise<string> {
  const settings = ['-c', 'i18n.commitEncoding=UTF-8', '-c', `gpg.format=${format}`];
  const parents = spec.parents.flatMap((parent) => ['-p', parent]);
  return clone.git([...settings, 'commit-tree', `-S${key}`, ...parents, spec.tree], {
    input: spec.message,
    env: { ...identEnv('AUTHOR', spec.author), ...identEnv('COMMITTER', spec.committer) },
  });
}

async function sign(clone: Clone, spec: CommitSpec, unsigned: string, signer: Signer): Promise<string> {
  let object = await signer.recall(unsigned);
  if (object === undefined) {
    const signed = await signWithGit(clone, spec, signer).catch((error: Error) => {
      throw new TransientFault(`commits cannot be signed with the configured key: ${error.message}`);
    });
    object = await signer.keep(unsigned, `${await clone.git(['cat-file', 'commit', signed])}\n`);
  }
  return clone.storeCommit(object);
}

/** Writes a commit and returns its ID. The same spec gives the same commit on any host. */
export async function writeCommit(clone: Clone, spec: CommitSpec, signer?: Signer): Promise<string> {
  const normalised = {
    ...spec,
    parents: [...new Set(spec.parents)],
    author: sanitised(spec.author, spec.committer.date),
    committer: sanitised(spec.committer, spec.committer.date),
    message: `${spec.message.trimEnd()}\n`,
  };
  const unsigned = await clone.storeCommit(commitObject(normalised));
  const commit = signer ? await sign(clone, normalised, unsigned, signer) : unsigned;
  clone.made(commit, spec.tree);
  return commit;
}

const PLACEHOLDER_IDENT: Ident = { name: 'landq', email: 'landq@localhost', date: '1000000000 +0000' };

/**
 * Writes a temporary commit that has the tree of `commit` and the given parents. Merging with it sets the
 * merge base, which older versions of git have no option for.
 */
export async function standIn(clone: Clone, commit: string, parents: string[]): Promise<string> {
  const tree = await clone.treeOf(commit);
  return writeCommit(clone, {
    tree,
    parents,
    message: 'stand-in',
    author: PLACEHOLDER_IDENT,
    committer: PLACEHOLDER_IDENT,
  });
}
