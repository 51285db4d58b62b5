import { posix } from 'node:path';
import { Setup, type SetupConfig, type SetupPreset } from '@landq/config';
import { workspaceMatcher } from '@landq/scopes';
import { parse } from 'yaml';
import { z } from 'zod';
import type { CommitFiles } from '../project/commit-files';
import { type Manifest, readManifest } from '../project/manifest';

export interface PackageManager {
  program: string;
  preset: SetupPreset;
  lockfiles: string[];
  exec: string;
  /** Runs the script that follows in every workspace package that has it, or in the one that the job is for. */
  inPackages: { all: string; one: string };
}

const NPM: PackageManager = {
  program: 'npm',
  preset: 'npm',
  lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'],
  exec: 'npx',
  inPackages: {
    all: 'npm run --if-present --workspaces',
    one: 'npm run --if-present --workspace "$LANDQ_SCOPES"',
  },
};

// Yarn 1 fails on a package that lacks the script, and npm can run the same scripts.
const YARN_1: PackageManager = {
  ...NPM,
  program: 'yarn',
  preset: 'yarn-classic',
  lockfiles: ['yarn.lock'],
  exec: 'yarn',
};

const YARN: PackageManager = {
  ...YARN_1,
  preset: 'yarn',
  inPackages: {
    all: 'yarn workspaces foreach --all --exclude . run',
    one: 'yarn workspaces foreach --all --include "$LANDQ_SCOPES" run',
  },
};

const MANAGERS: PackageManager[] = [
  {
    program: 'pnpm',
    preset: 'pnpm',
    lockfiles: ['pnpm-lock.yaml'],
    exec: 'pnpm exec',
    inPackages: {
      all: 'pnpm --recursive run --if-present',
      // The scope of a package with no name is its folder.
      one: 'pnpm --filter "$LANDQ_SCOPES" --filter "./$LANDQ_SCOPES" --fail-if-no-match run --if-present',
    },
  },
  YARN_1,
  {
    program: 'bun',
    preset: 'bun',
    lockfiles: ['bun.lock', 'bun.lockb'],
    exec: 'bunx',
    inPackages: {
      all: "bun run --if-present --filter '*'",
      one: 'bun run --if-present --filter "$LANDQ_SCOPES"',
    },
  },
  NPM,
];

/** A JavaScript project. */
export interface Packages {
  manager: PackageManager;
  isLocked: boolean;
  top: Manifest;
  /** The manifests of its workspace packages, by folder. */
  members: Map<string, Manifest>;
}

const Globs = z.array(z.string());
const Workspaces = z
  .union([Globs, z.object({ packages: Globs }).transform(({ packages }) => packages)])
  .catch([]);

export async function packagesIn(files: CommitFiles, folder = '.'): Promise<Packages | undefined> {
  const at = (name: string): string => posix.join(folder, name);
  if (!files.has(at('package.json'))) return undefined;
  const top = await readManifest(files, folder);
  const isLocked = ({ lockfiles }: PackageManager): boolean => lockfiles.map(at).some(files.has);
  const pnpm = files.has(at('pnpm-workspace.yaml'));
  const named = top.packageManager.split('@')[0] || (pnpm && 'pnpm');
  const found = MANAGERS.find(({ program }) => program === named) ?? MANAGERS.find(isLocked) ?? NPM;
  const isBerry = files.has(at('.yarnrc.yml')) || /^yarn@(?!1\.)/.test(top.packageManager);
  const manager = found === YARN_1 && isBerry ? YARN : found;

  const globs = Workspaces.parse(pnpm ? parse(await files.read(at('pnpm-workspace.yaml'))) : top.workspaces);
  const isMember = workspaceMatcher(folder, globs);
  const members = new Map<string, Manifest>();
  for (const its of files.paths.filter((path) => path.endsWith('/package.json')).map(posix.dirname))
    if (its !== folder && isMember(its)) members.set(its, await readManifest(files, its));
  return { manager, isLocked: isLocked(manager), top, members };
}

export const runScript = ({ program }: PackageManager, name: string): string =>
  name === 'test' && program !== 'bun' ? `${program} test` : `${program} run ${name}`;

export type SetupEntry = Partial<SetupConfig> & { preset: SetupPreset };

/** With no lockfile, only npm's preset has something to store. */
export const canSetUp = (packages?: Packages): packages is Packages =>
  packages !== undefined && (packages.isLocked || packages.manager === NPM);

/** Corepack notes the choice in the job's own home, where the preset keeps it. Without Corepack, the machine's pnpm is used. */
const choosePnpm = (version: string): string =>
  `if command -v corepack >/dev/null; then corepack install --global pnpm@${version}; fi`;

/** `installs` are the words of the installs in the project's CI, whose options are kept where they change the result. */
export function setupFor(
  { manager: { preset }, isLocked, top }: Packages,
  installs: string[][],
  pnpmVersion?: string,
): SetupEntry {
  const usual = Setup.parse({ preset });
  const npmOptions = ['--legacy-peer-deps', '--force'].filter(
    (option) => preset === 'npm' && installs.some((words) => words.includes(option)),
  );
  const withOptions = (line: string): string => [line, ...npmOptions].join(' ');
  const install = withOptions(isLocked ? usual.command : usual.command.replace('npm ci', 'npm install'));
  const isPinnedByCi = preset === 'pnpm' && !top.packageManager && pnpmVersion;
  const command = isPinnedByCi ? `${choosePnpm(pnpmVersion)} && ${install}` : install;
  const skipsScripts = installs.length > 0 && installs.every((words) => words.includes('--ignore-scripts'));
  // npm's preset stores the installed packages, while the others store a cache to install from.
  const withoutScripts = preset === 'npm' ? 'true' : install;
  const finish = skipsScripts ? withoutScripts : withOptions(String(usual.finish));
  return {
    preset,
    ...(command !== usual.command && { command }),
    ...(finish !== usual.finish && { finish }),
  };
}
