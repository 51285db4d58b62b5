import { UserError } from '@landq/faults';
import { git, tryGit } from '@landq/git';
import { type TestSetup, testSetupOf } from './test-setup';

const REMOTE_MS = 10_000;

/** What `init` finds out about the repository that it is run in. */
export interface Survey {
  top: string;
  remote?: { name: string; url: string; hadCredential: boolean };
  target?: string;
  /** The branch that is checked out. */
  branch?: string;
  tests?: TestSetup;
}

async function ask(cwd: string, ...args: string[]): Promise<string | undefined> {
  const { code, stdout } = await tryGit(args, { cwd, timeoutMs: REMOTE_MS });
  return (code === 0 && stdout.replace(/\n$/, '')) || undefined;
}

/** Over ssh the user is part of the address. Anywhere else it may be a token by itself, and so may a query. */
function withoutCredential(url: string): string {
  const [, scheme, login, rest] = /^((?:\w+::)?[\w+.-]+):\/\/(?:([^/]*)@)?([^?#]*)/.exec(url) ?? [];
  if (!scheme || scheme === 'file') return url;
  const user = login && scheme.includes('ssh') ? `${login.split(':')[0]}@` : '';
  return `${scheme}://${user}${rest}`;
}

async function findRemote(top: string, wanted?: string): Promise<Survey['remote']> {
  const names = (await ask(top, 'remote'))?.split('\n') ?? [];
  if (names.length === 0 && !wanted) return undefined;
  const name = wanted ?? (names.length === 1 ? names[0] : 'origin');
  if (!name || !names.includes(name)) {
    const known = names.length > 0 ? `Name one with --remote: ${names.join(', ')}.` : 'It has none at all.';
    throw new UserError('which-remote', `The repository has no remote named ${name}. ${known}`);
  }
  const given = await git(['remote', 'get-url', '--', name], { cwd: top });
  const url = withoutCredential(given);
  return { name, url, hadCredential: url !== given };
}

async function firstOf(
  top: string,
  prefix: string,
  branches: (string | undefined)[],
): Promise<string | undefined> {
  for (const branch of branches) {
    if (branch && (await ask(top, 'rev-parse', '--verify', '--quiet', prefix + branch))) return branch;
  }
  return undefined;
}

/** The clone's own record comes first, since asking the remote may take a password. */
async function defaultBranchOf(top: string, remote: string): Promise<string | undefined> {
  const prefix = `refs/remotes/${remote}/`;
  const recorded = await ask(top, 'symbolic-ref', '--quiet', `${prefix}HEAD`);
  if (recorded) return recorded.slice(prefix.length);
  const listed = await ask(top, 'ls-remote', '--symref', '--', remote, 'HEAD');
  return /^ref: refs\/heads\/(\S+)/.exec(listed ?? '')?.[1] ?? firstOf(top, prefix, ['main', 'master']);
}

export async function survey(cwd: string, wantedRemote?: string): Promise<Survey> {
  const found = await tryGit(['rev-parse', '--show-toplevel'], { cwd });
  if (found.code !== 0) {
    const cause = found.stderr.trim().replace(/^fatal: /, '');
    throw new UserError('no-repository', `Run this in a clone of your repository. git says: ${cause}`);
  }
  const top = found.stdout.replace(/\n$/, '');
  const remote = await findRemote(top, wantedRemote);
  const branch = await ask(top, 'branch', '--show-current');
  const prefix = remote ? `refs/remotes/${remote.name}/` : 'refs/heads/';
  const target = remote
    ? await defaultBranchOf(top, remote.name)
    : await firstOf(top, prefix, ['main', 'master', branch]);

  // A build sees only what is committed, so a lockfile that is merely in the folder does not count.
  const commit = (await firstOf(top, prefix, [target])) ? prefix + target : 'HEAD';
  const names = (await ask(top, 'ls-tree', '--name-only', commit))?.split('\n') ?? [];
  const tests = await testSetupOf({
    has: (name) => names.includes(name),
    read: async (name) => (await ask(top, 'show', `${commit}:${name}`)) ?? '',
  });
  return { top, remote, target, branch, tests };
}
