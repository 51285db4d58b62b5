import { messageOf, UserError } from '@landq/faults';

/** The files at the top of a commit. */
export interface TopFiles {
  has(name: string): boolean;
  read(name: string): Promise<string>;
}

export interface TestSetup {
  command: string;
  /** The file that it was guessed from. */
  from: string;
  nx?: boolean;
}

const LOCKED_MANAGERS = [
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

/** In order: a wrapper or a lockfile says more than the manifest beside it. */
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
    // To JSON a byte-order mark is an error, but npm takes it.
    const script = (JSON.parse(manifest.trim()) as { scripts?: { test?: string } }).scripts?.test;
    return script?.includes('no test specified') ? undefined : script;
  } catch (error) {
    throw new UserError('bad-manifest', `package.json is not valid: ${messageOf(error)}`);
  }
}

async function nodeSetup(files: TopFiles): Promise<TestSetup | undefined> {
  if (!files.has('package.json')) return undefined;
  const locked = LOCKED_MANAGERS.find(({ lockfile }) => files.has(lockfile));
  // landq reads the project graph with the workspace's own packages, which takes a lockfile.
  if (locked && files.has('nx.json')) {
    const command = `${locked.install} && ${locked.exec} nx run-many -t test -p "$LANDQ_SCOPES"`;
    return { command, from: 'nx.json', nx: true };
  }
  if (!testScriptIn(await files.read('package.json'))) return undefined;
  const { install, test } = locked ?? { install: 'npm install', test: 'npm test' };
  return { command: `${install} && ${test}`, from: 'package.json' };
}

async function makeSetup(files: TopFiles): Promise<TestSetup | undefined> {
  const text = files.has('Makefile') ? await files.read('Makefile') : '';
  const goal = ['test', 'check'].find((name) => new RegExp(`^${name} *:(?!=)`, 'm').test(text));
  return goal ? { command: `make ${goal}`, from: 'Makefile' } : undefined;
}

export async function testSetupOf(files: TopFiles): Promise<TestSetup | undefined> {
  const [from, command] = Object.entries(COMMAND_BY_FILE).find(([name]) => files.has(name)) ?? [];
  return (
    (await nodeSetup(files)) ?? (await makeSetup(files)) ?? (from && command ? { command, from } : undefined)
  );
}
