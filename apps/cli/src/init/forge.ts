import type { CommitFiles } from '../project/commit-files';

/** The `forge` of a queue, as it is written in the config. */
export interface ForgeEntry {
  type: 'github' | 'gitea';
  url?: string;
  repo: string;
  tokenEnv: string;
  moveBranches?: boolean;
}

const ASK_MS = 3_000;

/** Splits a remote's URL into the web address of its server, and OWNER/NAME. */
export function placeOf(remote: string): { url: string; repo: string } | undefined {
  const asUrl = remote.includes('://') ? remote : remote.replace(/^((?:[^/@]+@)?[^/:]+):\/?/, 'ssh://$1/');
  if (!URL.canParse(asUrl)) return undefined;
  const { protocol, origin, hostname, pathname } = new URL(asUrl);
  const [, prefix, repo] = /^(.*)\/([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(pathname) ?? [];
  if (!repo || !hostname) return undefined;
  return {
    url: protocol.startsWith('http') ? origin + prefix : `https://${hostname.replace(/^ssh\./, '')}`,
    repo,
  };
}

/** Gitea gives its version here. One that demands a sign-in refuses in words of its own. */
async function answersAsGitea(url: string): Promise<boolean> {
  try {
    const reply = await fetch(`${url}/api/v1/version`, {
      signal: AbortSignal.timeout(ASK_MS),
      redirect: 'error',
    });
    return /^\s*\{\s*"version"|Only signed in user/.test(await reply.text());
  } catch {
    return false;
  }
}

/** Tells the forge by the remote's name or the project's files, and else asks the server that git reaches over HTTP. */
export async function forgeOf(remote: string, files: CommitFiles): Promise<ForgeEntry | undefined> {
  const place = placeOf(remote);
  if (!place) return undefined;
  const { url, repo } = place;
  const { hostname } = new URL(url);
  if (/(^|\.)github\.|\.ghe\.com$/.test(hostname)) {
    const address = hostname === 'github.com' ? {} : { url };
    // Without moveBranches, GitHub shows a squashed pull request as closed.
    return { type: 'github', ...address, repo, tokenEnv: 'GITHUB_TOKEN', moveBranches: true };
  }
  const isGitea =
    /gitea|forgejo|^codeberg\.org$/.test(hostname) ||
    files.paths.some((path) => /^\.(gitea|forgejo)\//.test(path)) ||
    (remote.startsWith('http') && (await answersAsGitea(url)));
  return isGitea ? { type: 'gitea', url, repo, tokenEnv: 'GITEA_TOKEN' } : undefined;
}
