// A checkout's submodules and LFS content are downloaded by commands that run in its sandbox.

export interface Download {
  /** What it is called in a message. */
  name: string;
  command: string;
}

const SUBMODULES: Download = { name: 'submodules', command: 'git submodule update --init --recursive' };
const LFS_PULL = 'git lfs install --local --skip-repo && git lfs pull';

export function downloadsFor({ submodules, lfs }: { submodules?: boolean; lfs?: boolean }): Download[] {
  const lfsPull = submodules
    ? `${LFS_PULL} && git submodule --quiet foreach --recursive '${LFS_PULL}'`
    : LFS_PULL;
  return [...(submodules ? [SUBMODULES] : []), ...(lfs ? [{ name: 'LFS files', command: lfsPull }] : [])];
}

/** The URL without a password or token. An ssh URL keeps its user name, which is no secret. */
export function publicUrl(url: string): string {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return url;
  const { origin, pathname } = new URL(url);
  return `${origin}${pathname}`;
}

function gitSettings(repo: string, authorization: string | undefined): [key: string, value: string][] {
  // git refuses submodules at local paths by default. They are expected if the repository itself is local.
  if (/^(\/|file:)/.test(repo)) return [['protocol.file.allow', 'always']];
  if (!/^https?:\/\//i.test(repo) || !URL.canParse(repo)) return [];

  const { origin, username, password } = new URL(repo);
  const login = username && Buffer.from(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`);
  const header = authorization ?? (login && `Basic ${login.toString('base64')}`);
  // A change chooses its submodules' URLs, so the credential goes only to the repository's own server.
  return header ? [[`http.${origin}/.extraHeader`, `Authorization: ${header}`]] : [];
}

/** The variables that let a download reach the repository's server. They add to the git settings that `env` has. */
export function downloadEnv(env: NodeJS.ProcessEnv, repo: string, authorization?: string): NodeJS.ProcessEnv {
  const added: NodeJS.ProcessEnv = { GIT_TERMINAL_PROMPT: '0', GIT_LFS_SKIP_SMUDGE: '1' };
  let count = Number(env.GIT_CONFIG_COUNT ?? 0);
  for (const [key, value] of gitSettings(repo, authorization)) {
    added[`GIT_CONFIG_KEY_${count}`] = key;
    added[`GIT_CONFIG_VALUE_${count}`] = value;
    added.GIT_CONFIG_COUNT = String(++count);
  }
  return added;
}
