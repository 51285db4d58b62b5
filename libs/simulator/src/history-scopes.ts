import { join, resolve } from 'node:path';
import { UserError } from '@landq/faults';
import { Clone, Remote, tryGit } from '@landq/git';
import { EVERY_SCOPE } from '@landq/planner';
import type { ScopeSettings } from '@landq/scopes';

/** Finds the scopes of commits as a queue would. `close` removes what it has put on disk. */
export interface ScopeFinder {
  scopesOf(commit: string): Promise<string[]>;
  close(): Promise<void>;
}

const FETCH_TIMEOUT_MS = 10 * 60_000;

/** The scopes that `landq init` would choose for the repository, unless that is `all`. */
export async function detectScopes(repo: string, ref: string): Promise<ScopeSettings | undefined> {
  const read = async (path: string): Promise<string | undefined> => {
    const { code, stdout } = await tryGit(['-C', repo, 'show', '--end-of-options', `${ref}:${path}`]);
    return code === 0 ? stdout : undefined;
  };
  if (await read('nx.json')) return 'nx';
  const isWorkspace =
    (await read('pnpm-workspace.yaml')) || /"workspaces"\s*:/.test((await read('package.json')) ?? '');
  return isWorkspace ? 'workspaces' : undefined;
}

/** It works on a copy of the history, so the user's repository is only read. Nx's graph is that of `tip`. */
export async function openScopeFinder(
  repo: string,
  tip: string,
  settings: ScopeSettings,
): Promise<ScopeFinder> {
  // These take long to load, and every command of the CLI loads this file.
  const { createAnalyser } = await import('@landq/scopes');
  const { accessFor, Checkouts, closeWorkArea, openWorkArea } = await import('@landq/sandbox');
  const area = await openWorkArea(process.env.LANDQ_WORK_DIR || '/tmp');
  const clone = new Clone(join(area.dir, 'history.git'));
  const host = { area, hidden: [], configFolder: resolve(repo), userEnv: process.env };
  const checkouts = new Checkouts(host, clone, resolve(repo));
  const analyser = createAnalyser(settings, {
    clone,
    checkouts,
    access: accessFor(host, {}, { isTrusted: true }),
  });
  const remote = new Remote(resolve(repo), clone, { timeoutMs: FETCH_TIMEOUT_MS });

  return {
    async scopesOf(commit) {
      if ((await remote.fetch([{ sha: tip }])).size > 0)
        throw new UserError(
          'bad-repo',
          `Cannot copy the history of ${repo}. If it is a shallow clone, fetch all of it.`,
        );
      const from = await clone.commitNamed(`${commit}^`);
      if (!from) return [EVERY_SCOPE];
      const { scopes, why } = await analyser.affected({
        target: settings === 'workspaces' ? from : tip,
        from,
        to: commit,
      });
      if (settings === 'nx' && why?.startsWith('the scope analysis failed: Nx'))
        throw new UserError('bad-repo', `${why}. To use leading folders as scopes, give --scope-depth.`);
      return scopes;
    },
    async close() {
      await analyser.close();
      await closeWorkArea(area);
    },
  };
}
