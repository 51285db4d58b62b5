import { messageOf, UserError } from '@landq/faults';

/** The files at the root of a commit. */
export interface RootFiles {
  has(name: string): boolean;
  read(name: string): Promise<string>;
}

export interface TestSetup {
  command: string;
  /** The file that the command was guessed from. */
  from: string;
  nx?: boolean;
}

const PACKAGE_MANAGERS = [
  {
    lockfile: 'pnpm-lock.yaml',
    install: 'pnpm install --frozen-lockfile',
    test: 'pnpm test',
    exec: 'pnpm exec',
  },
  { lockfile: 'yarn.lock', install: 'yarn install --frozen-lockfile', test: 'yarn test', exec: 'yarn' },
  { lockfile: 'bun.lock', install: 'bun install --frozen-lockfile', test: 'bun run test', exec: 'bunx' },
  { lockfile: 'package-lock.json', install: 'npm ci', test: 'npm test', exec: 'npx' },
];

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

function testScriptIn(manifest: string): string | undefined {
  try {
    // trim() removes a byte-order mark, which npm accepts and JSON.parse does not.
    const script = (JSON.parse(manifest.trim()) as { scripts?: { test?: string } }).scripts?.test;
    return script?.includes('no test specified') ? undefined : script;
  } catch (error) {
    throw new UserError('bad-manifest', `package.json is not valid: ${messageOf(error)}`);
  }
}

async function nodeSetup(files: RootFiles): Promise<TestSetup | undefined> {
  if (!files.has('package.json')) return undefined;
  const manager = PACKAGE_MANAGERS.find(({ lockfile }) => files.has(lockfile));
  // Nx scopes need a lockfile, because landq installs the workspace's packages to read its project graph.
  if (manager && files.has('nx.json')) {
    const command = `${manager.install} && ${manager.exec} nx run-many -t test -p "$LANDQ_SCOPES"`;
    return { command, from: 'nx.json', nx: true };
  }
  if (!testScriptIn(await files.read('package.json'))) return undefined;
  const { install, test } = manager ?? { install: 'npm install', test: 'npm test' };
  return { command: `${install} && ${test}`, from: 'package.json' };
}

async function makeSetup(files: RootFiles): Promise<TestSetup | undefined> {
  const text = files.has('Makefile') ? await files.read('Makefile') : '';
  const goal = ['test', 'check'].find((name) => new RegExp(`^${name} *:(?!=)`, 'm').test(text));
  return goal ? { command: `make ${goal}`, from: 'Makefile' } : undefined;
}

export async function detectTestSetup(files: RootFiles): Promise<TestSetup | undefined> {
  const [from, command] = Object.entries(COMMAND_BY_FILE).find(([name]) => files.has(name)) ?? [];
  return (
    (await nodeSetup(files)) ?? (await makeSetup(files)) ?? (from && command ? { command, from } : undefined)
  );
}
