import type { SetupPreset } from '@landq/config';
import { UserError } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import { z } from 'zod';
import type { CommitFiles } from './commit-files';

export interface PackageManager {
  lockfile: string;
  setup: SetupPreset;
  test: string;
  exec: string;
  /** Tests the workspace package named `$scope`, or all of them. */
  testPackages: { one: string; all: string };
}

const bun = (lockfile: string): PackageManager => ({
  lockfile,
  setup: 'bun',
  test: 'bun run test',
  exec: 'bunx',
  testPackages: {
    one: 'bun run --if-present --filter "$scope" test',
    all: "bun run --if-present --filter '*' test",
  },
});

const NPM_TESTS = {
  one: 'npm test --if-present --workspace "$scope"',
  all: 'npm test --if-present --workspaces',
};

const YARN_1: PackageManager = {
  lockfile: 'yarn.lock',
  setup: 'yarn-classic',
  test: 'yarn test',
  exec: 'yarn',
  // Yarn 1 fails on a package that has no test script, and npm can run the same scripts.
  testPackages: NPM_TESTS,
};

const YARN_BERRY: PackageManager = {
  ...YARN_1,
  setup: 'yarn',
  testPackages: {
    one: 'yarn workspaces foreach --all --include "$scope" run test',
    all: 'yarn workspaces foreach --all --exclude . run test',
  },
};

const MANAGERS: PackageManager[] = [
  {
    lockfile: 'pnpm-lock.yaml',
    setup: 'pnpm',
    test: 'pnpm test',
    exec: 'pnpm exec',
    testPackages: {
      one: 'pnpm --filter "$scope" run --if-present test',
      all: 'pnpm --recursive run --if-present test',
    },
  },
  YARN_1,
  bun('bun.lock'),
  bun('bun.lockb'),
  {
    lockfile: 'package-lock.json',
    setup: 'npm',
    test: 'npm test',
    exec: 'npx',
    testPackages: NPM_TESTS,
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
