import { UserError } from '@landq/faults';
import { git, tryGit } from '@landq/git';
import { commitFiles, type CommitFiles, filesOf } from '../project/commit-files';

const GIT_TIMEOUT_MS = 10_000;

/** What `init` finds out about the repository that it is run in. */
export interface RepositoryInfo {
  root: string;
  remote?: { name: string; url: string; hadCredential: boolean };
  target?: string;
  /** The branch that is checked out. */
  branch?: string;
  /** The files of the target. */
  files: CommitFiles;
}

/** Returns what git printed, or undefined if it failed or printed nothing. */
async function gitOutput(cwd: string, ...args: string[]): Promise<string | undefined> {
  const { code, stdout } = await tryGit(args, { cwd, timeoutMs: GIT_TIMEOUT_MS });
  return (code === 0 && stdout.replace(/\n$/, '')) || undefined;
}

/** Removes the login and the query from a URL, as either may hold a token. An ssh URL keeps its user name. */
function withoutCredential(url: string): string {
  const [, scheme, login, rest] = /^((?:\w+::)?[\w+.-]+):\/\/(?:([^/]*)@)?([^?#]*)/.exec(url) ?? [];
  if (!scheme || scheme === 'file') return url;
  const user = login && scheme.includes('ssh') ? `${login.split(':')[0]}@` : '';
  return `${scheme}://${user}${rest}`;
}

async function findRemote(root: string, wanted?: string): Promise<RepositoryInfo['remote']> {
  const names = (await gitOutput(root, 'remote'))?.split('\n') ?? [];
  if (names.length === 0 && !wanted) return undefined;
  const name = wanted ?? (names.length === 1 ? names[0] : 'origin');
  if (!name || !names.includes(name)) {
    const known = names.length > 0 ? `Name one with --remote: ${names.join(', ')}.` : 'It has none at all.';
    throw new UserError('which-remote', `The repository has no remote named ${name}. ${known}`);
  }
  const given = await git(['remote', 'get-url', '--', name], { cwd: root });
  const url = withoutCredential(given);
  return { name, url, hadCredential: url !== given };
}

async function firstExistingBranch(
  root: string,
  prefix: string,
  branches: (string | undefined)[],
): Promise<string | undefined> {
  for (const branch of branches) {
    if (branch && (await gitOutput(root, 'rev-parse', '--verify', '--quiet', prefix + branch))) return branch;
  }
  return undefined;
}

/** Reads the clone's record of the remote's HEAD first, because asking the remote may need a password. */
async function defaultBranchOf(root: string, remote: string): Promise<string | undefined> {
  const prefix = `refs/remotes/${remote}/`;
  const recorded = await gitOutput(root, 'symbolic-ref', '--quiet', `${prefix}HEAD`);
  if (recorded) return recorded.slice(prefix.length);
  const listed = await gitOutput(root, 'ls-remote', '--symref', '--', remote, 'HEAD');
  return (
    /^ref: refs\/heads\/(\S+)/.exec(listed ?? '')?.[1] ??
    firstExistingBranch(root, prefix, ['main', 'master'])
  );
}

export async function inspectRepository(cwd: string, wantedRemote?: string): Promise<RepositoryInfo> {
  const found = await tryGit(['rev-parse', '--show-toplevel'], { cwd });
  if (found.code !== 0) {
    const cause = found.stderr.trim().replace(/^fatal: /, '');
    throw new UserError('no-repository', `Run this in a clone of your repository. git says: ${cause}`);
  }
  const root = found.stdout.replace(/\n$/, '');
  const remote = await findRemote(root, wantedRemote);
  const branch = await gitOutput(root, 'branch', '--show-current');
  const prefix = remote ? `refs/remotes/${remote.name}/` : 'refs/heads/';
  const target = remote
    ? await defaultBranchOf(root, remote.name)
    : await firstExistingBranch(root, prefix, ['main', 'master', branch]);

  // A build sees only what is committed, so files are read from a commit and not from the working tree.
  const commit = (await firstExistingBranch(root, prefix, [target])) ? prefix + target : 'HEAD';
  const files = (await gitOutput(root, 'rev-parse', '--verify', '--quiet', commit))
    ? await filesOf(commit, (args) => git(args, { cwd: root }))
    : commitFiles([], async () => '');
  return { root, remote, target, branch, files };
}
