import { TransientFault } from '@landq/faults';
import type { Clone } from './clone';

export interface Ident {
  name: string;
  email: string;
  /** Seconds and zone, as in `1700000000 +0100`. */
  date: string;
}

export interface CommitSpec {
  tree: string;
  parents: string[];
  message: string;
  author: Ident;
  committer: Ident;
}

/** A signature cannot be made the same twice, so the first one is stored, and every host uses that. */
export interface Signer {
  format: 'ssh' | 'openpgp' | 'x509';
  key: string;
  recall(unsigned: string): Promise<string | undefined>;
  /** Stores the signed commit object unless one is stored already, and answers the one that is. */
  keep(unsigned: string, signed: string): Promise<string>;
}

/** Old histories hold names and dates that a remote would now refuse. */
function sound({ name, email, date }: Ident, fallbackDate: string): Ident {
  const bare = (text: string): string => text.replace(/[<>\n]/g, '').trim();
  return {
    name: /[\p{L}\p{N}]/u.test(name) ? bare(name) : 'unknown',
    email: bare(email),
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

/** The same spec gives the same commit on any host. */
export async function writeCommit(clone: Clone, spec: CommitSpec, signer?: Signer): Promise<string> {
  const whole = {
    ...spec,
    parents: [...new Set(spec.parents)],
    author: sound(spec.author, spec.committer.date),
    committer: sound(spec.committer, spec.committer.date),
    message: `${spec.message.trimEnd()}\n`,
  };
  const unsigned = await clone.storeCommit(commitObject(whole));
  const commit = signer ? await sign(clone, whole, unsigned, signer) : unsigned;
  clone.made(commit, spec.tree);
  return commit;
}

const NOBODY: Ident = { name: 'landq', email: 'landq@localhost', date: '1000000000 +0000' };

/** A commit with `commit`'s content and other parents. Older git has no other way to choose a merge's base. */
export async function standIn(clone: Clone, commit: string, parents: string[]): Promise<string> {
  const tree = await clone.treeOf(commit);
  return writeCommit(clone, { tree, parents, message: 'stand-in', author: NOBODY, committer: NOBODY });
}
