import { basename } from 'node:path';
import { UserError } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import type { SetupSpec } from '@landq/workspaces';
import { z } from 'zod';
import type { CommitFiles } from './commit-files';

export interface PackageManager {
  lockfile: string;
  install: string;
  test: string;
  exec: string;
  /** Tests the workspace package named `$scope`, or all of them. */
  testPackages: { one: string; all: string };
  /** Globs for the files besides manifests and the lockfile that an install reads. */
  reads: string[];
  /** Globs for what an install writes besides `node_modules`. */
  writes?: string[];
}

const bun = (lockfile: string): PackageManager => ({
  lockfile,
  install: 'bun install --frozen-lockfile',
  test: 'bun run test',
  exec: 'bunx',
  testPackages: {
    one: 'bun run --if-present --filter "$scope" test',
    all: "bun run --if-present --filter '*' test",
  },
  reads: ['bunfig.toml', 'patches'],
});

const NPM_TESTS = {
  one: 'npm test --if-present --workspace "$scope"',
  all: 'npm test --if-present --workspaces',
};

const YARN_1: PackageManager = {
  lockfile: 'yarn.lock',
  install: 'yarn install --frozen-lockfile',
  test: 'yarn test',
  exec: 'yarn',
  // Yarn 1 fails on a package that has no test script, and npm can run the same scripts.
  testPackages: NPM_TESTS,
  reads: ['.yarnrc', '.yarn'],
};

/** By default it writes a loader and a cache of archives in place of `node_modules`. */
const YARN_BERRY: PackageManager = {
  ...YARN_1,
  install: 'yarn install --immutable',
  testPackages: {
    one: 'yarn workspaces foreach --all --include "$scope" run test',
    all: 'yarn workspaces foreach --all --exclude . run test',
  },
  reads: ['.yarnrc.yml', '.yarn'],
  writes: ['.yarn', '.pnp.*'],
};

const MANAGERS: PackageManager[] = [
  {
    lockfile: 'pnpm-lock.yaml',
    install: 'pnpm install --frozen-lockfile',
    test: 'pnpm test',
    exec: 'pnpm exec',
    testPackages: {
      one: 'pnpm --filter "$scope" run --if-present test',
      all: 'pnpm --recursive run --if-present test',
    },
    reads: ['pnpm-workspace.yaml', '.pnpmfile.*', 'patches'],
  },
  YARN_1,
  bun('bun.lock'),
  bun('bun.lockb'),
  {
    lockfile: 'package-lock.json',
    install: 'npm ci',
    test: 'npm test',
    exec: 'npx',
    testPackages: NPM_TESTS,
    reads: [],
  },
];

export function packageManagerOf(files: CommitFiles): PackageManager | undefined {
  const manager = MANAGERS.find(({ lockfile }) => files.has(lockfile));
  return manager === YARN_1 && files.has('.yarnrc.yml') ? YARN_BERRY : manager;
}

const Strings = z.record(z.string(), z.string()).optional().catch(undefined);
const Manifest = z.object({
  scripts: Strings,
  dependencies: Strings,
  devDependencies: Strings,
  optionalDependencies: Strings,
  bin: z.unknown().optional(),
  workspaces: z.unknown().optional(),
});
type Manifest = z.infer<typeof Manifest>;

export async function readManifest(files: CommitFiles, path: string): Promise<Manifest> {
  try {
    // trim() removes a byte-order mark, which npm accepts and JSON.parse does not.
    return Manifest.parse(JSON.parse((await files.read(path)).trim()));
  } catch (error) {
    throw new UserError('bad-manifest', `${path} is not valid: ${messageOf(error)}`);
  }
}

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];

/** A set-up sees only manifests and lockfiles. This says why that may not be enough for a manifest, if it may not. */
function needsSource(path: string, manifest: Manifest): string | undefined {
  const script = INSTALL_SCRIPTS.find((name) => manifest.scripts?.[name]);
  if (script) return `${path} has a "${script}" script`;
  const { dependencies, devDependencies, optionalDependencies } = manifest;
  const [local] =
    Object.entries({ ...dependencies, ...devDependencies, ...optionalDependencies }).find(([, version]) =>
      /^(file:|link:|portal:|\.\.?\/)/.test(version),
    ) ?? [];
  if (local) return `${path} takes ${local} from a path`;
  // A workspace's commands are linked only if their files exist.
  return path !== 'package.json' && manifest.bin ? `${path} has a "bin"` : undefined;
}

/** Puts the install before a test command: as a set-up if that is safe, or else in the command itself. */
export async function withInstall(
  test: string,
  { install, lockfile, reads, writes = [] }: PackageManager,
  files: CommitFiles,
): Promise<{ command: string; setup?: SetupSpec; noSetupBecause?: string }> {
  for (const path of files.paths.filter((name) => basename(name) === 'package.json')) {
    // A broken manifest in a subfolder is usually a test's fixture, which no install reads.
    const manifest = await readManifest(files, path).catch(() => undefined);
    const noSetupBecause = manifest && needsSource(path, manifest);
    if (noSetupBecause) return { command: `${install} && ${test}`, noSetupBecause };
  }
  const key = [lockfile, '**/package.json', '**/.npmrc', ...reads];
  return { command: test, setup: { command: install, key, keep: ['**/node_modules', ...writes] } };
}
