import type { CommitFiles } from '../../project/commit-files';
import type { Check, Step } from '../checks/check';
import type { Packages } from '../packages';
import { addsPackages, installsPackages } from '../workflows/unfit';
import { changePrelude } from './changed';
import { commandOf } from './command';
import { narrowed, type ScopeKind } from './narrow';
import { pythonPrelude } from './python';
import { reportingFor } from './reports';

export interface Job {
  name: string;
  from: string;
  /** The project's own commands, for people to read. */
  summary: string;
  settings: {
    each?: 'scope';
    command: string;
    reports?: string[];
    rerun?: string;
  };
}

/** What all jobs have in common. */
interface Build {
  packages?: Packages;
  target: string;
  env: Record<string, string>;
}

export const jobOfCommand = (command: string): Job => ({
  name: 'own-tests',
  from: '--command',
  summary: command,
  settings: { command },
});

/** pnpm refuses to add to packages that came from another store. */
function variablesFor(steps: Step[]): Record<string, string> {
  const installs = steps
    .flatMap(({ reached }) => reached)
    .some(({ words }) => words[0] === 'pnpm' && (addsPackages(words) || installsPackages(words)));
  const store = '~/.cache/pnpm-store';
  return installs ? { npm_config_store_dir: store, pnpm_config_store_dir: store } : {};
}

async function settingsOf(
  files: CommitFiles,
  check: Check,
  { target, env }: Build,
  narrow?: string,
): Promise<Job['settings']> {
  const added = variablesFor(check.steps);
  const steps = check.steps.map((step) => ({ ...step, env: { ...added, ...step.env } }));
  const prelude = pythonPrelude(files, steps);
  const [before, last] = [steps.slice(0, -1), steps.at(-1) as Step];
  const ending = (lines: Step[], replacement?: string): string =>
    commandOf(prelude, [...lines, { ...last, replacement }], env);
  const whole = (lines: Step[], replacement?: string): string =>
    [...changePrelude(steps, target), ending(lines, replacement)].join(' &&\n');
  // A narrow command compares commits only where it may fall back on the step as it is written.
  if (narrow) return { each: 'scope', command: (narrow.includes(last.script) ? whole : ending)([], narrow) };

  const reporting =
    last.folder === '.' && last.kinds.has('test') ? await reportingFor(files, last.script) : undefined;
  return {
    command: whole(before, reporting?.test),
    reports: reporting?.reports,
    rerun: reporting?.rerun && ending([], reporting.rerun),
  };
}

/** Makes each name one that a job may have, and that no other has. */
function namesFor(checks: Check[]): string[] {
  const names: string[] = [];
  for (const { name } of checks) {
    const plain =
      name
        .replace(/[^\w.:-]+/g, '-')
        .replace(/^[^A-Za-z]+|-+$/g, '')
        .slice(0, 56) || 'job';
    let unique = plain;
    for (let n = 2; names.includes(unique); n++) unique = `${plain}-${n}`;
    names.push(unique);
  }
  return names;
}

export async function jobsFor(
  files: CommitFiles,
  checks: Check[],
  build: Build,
): Promise<{ jobs: Job[]; scopes?: ScopeKind }> {
  const { packages } = build;
  const narrowAll = async (kind?: ScopeKind): Promise<(string | undefined)[]> =>
    packages && kind ? Promise.all(checks.map((check) => narrowed(files, packages, check, kind))) : [];
  // Nx scopes need a lockfile, because landq installs the workspace's packages to read its project graph.
  const usesNx = packages?.isLocked && files.has('nx.json') && (await narrowAll('nx')).some(Boolean);
  const scopes = usesNx ? 'nx' : packages?.members.size ? 'workspaces' : undefined;
  const narrow = await narrowAll(scopes);
  const names = namesFor(checks);
  const jobs = checks.map(async (check, at) => ({
    name: String(names[at]),
    from: check.from,
    summary: check.steps.map(({ script }) => script.replace(/\n.*/s, ' …')).join('; '),
    settings: await settingsOf(files, check, build, narrow[at]),
  }));
  return { jobs: await Promise.all(jobs), scopes };
}
