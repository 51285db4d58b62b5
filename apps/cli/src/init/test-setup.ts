import type { SetupPreset } from '@landq/config';
import type { CommitFiles } from './commit-files';
import { type PackageManager, packageManagerOf, readManifest } from './packages';
import { nodeReporting, reportingFor } from './reports';

export interface TestSetup {
  command: string;
  /** The file that the command was guessed from. */
  from: string;
  scopes?: 'nx' | 'workspaces';
  setup?: SetupPreset;
  reports?: string[];
  rerun?: string;
}

/** The first match wins, so a wrapper script or a lockfile is listed before the manifest that it goes with. */
const COMMAND_BY_FILE = {
  'Cargo.toml': 'cargo test',
  'go.mod': 'go test ./...',
  gradlew: './gradlew test',
  mvnw: './mvnw --batch-mode test',
  'pom.xml': 'mvn --batch-mode test',
  'uv.lock': 'uv run pytest',
  'poetry.lock': 'poetry install && poetry run pytest',
  'tox.ini': 'tox',
  'pytest.ini': 'python3 -m pytest',
  'pyproject.toml': 'python3 -m pytest',
  'mix.exs': 'mix deps.get && mix test',
  'test.sh': 'sh test.sh',
};

async function hasPackageTests(files: CommitFiles): Promise<boolean> {
  for (const path of files.paths.filter((name) => name.endsWith('/package.json'))) {
    if ((await readManifest(files, path).catch(() => undefined))?.scripts?.test) return true;
  }
  return false;
}

/** Tests only the packages that a change affects. If they have no tests of their own, the top package's are run. */
async function workspaceSetup(manager: PackageManager, files: CommitFiles): Promise<TestSetup | undefined> {
  const { workspaces, scripts } = await readManifest(files, 'package.json');
  if (!workspaces && !files.has('pnpm-workspace.yaml')) return undefined;
  if (!(await hasPackageTests(files))) {
    return scripts?.test
      ? { command: manager.test, setup: manager.setup, from: 'package.json', scopes: 'workspaces' }
      : undefined;
  }
  const turbo = ['turbo.json', 'turbo.jsonc'].find(files.has);
  const { one, all } = manager.testPackages;
  const names = '$(echo "$LANDQ_SCOPES" | tr , " ")';
  const test = turbo
    ? `${manager.exec} turbo run test $(echo ",$LANDQ_SCOPES" | sed 's/^,[*]$//; s/,/ --filter=/g')`
    : `if [ "$LANDQ_SCOPES" = '*' ]; then ${all}; else for scope in ${names}; do ${one} || exit 1; done; fi`;
  return {
    command: test,
    setup: manager.setup,
    from: turbo ?? 'package.json',
    scopes: 'workspaces',
  };
}

async function nodeSetup(files: CommitFiles): Promise<TestSetup | undefined> {
  if (!files.has('package.json')) return undefined;
  const manager = packageManagerOf(files);
  // Nx scopes need a lockfile, because landq installs the workspace's packages to read its project graph.
  if (manager && files.has('nx.json')) {
    const test = `${manager.exec} nx run-many -t test -p "$LANDQ_SCOPES"`;
    return { command: test, setup: manager.setup, from: 'nx.json', scopes: 'nx' };
  }
  const workspace = manager && (await workspaceSetup(manager, files));
  if (workspace) return workspace;
  const script = (await readManifest(files, 'package.json')).scripts?.test;
  if (!script || script.includes('no test specified')) return undefined;
  if (!manager) return { command: 'npm install && npm test', from: 'package.json' };
  const { test = manager.test, ...reporting } = (await nodeReporting(manager, files)) ?? {};
  return { command: test, setup: manager.setup, ...reporting, from: 'package.json' };
}

async function makeSetup(files: CommitFiles): Promise<TestSetup | undefined> {
  const text = files.has('Makefile') ? await files.read('Makefile') : '';
  const goal = ['test', 'check'].find((name) => new RegExp(`^${name} *:(?!=)`, 'm').test(text));
  return goal ? { command: `make ${goal}`, from: 'Makefile' } : undefined;
}

function otherSetup(files: CommitFiles): TestSetup | undefined {
  const [from, plain] = Object.entries(COMMAND_BY_FILE).find(([name]) => files.has(name)) ?? [];
  if (!from || !plain) return undefined;
  const { test: command = plain, ...reporting } = reportingFor(plain) ?? {};
  return { command, ...reporting, from };
}

export async function detectTestSetup(files: CommitFiles): Promise<TestSetup | undefined> {
  return (await nodeSetup(files)) ?? (await makeSetup(files)) ?? otherSetup(files);
}
