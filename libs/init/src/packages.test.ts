import { detectTestSetup } from './test-setup';

const TESTED = { scripts: { test: 'mocha' } };

function detect(contents) {
  const text = (name) =>
    typeof contents[name] === 'string' ? contents[name] : JSON.stringify(contents[name]);
  return detectTestSetup({
    paths: Object.keys(contents),
    has: (name) => name in contents,
    read: async (name) => text(name),
  });
}

test.each([
  [['package-lock.json'], 'npm ci', 'npm test'],
  [['pnpm-lock.yaml', 'pnpm-workspace.yaml'], 'pnpm install --frozen-lockfile', 'pnpm test'],
  [['yarn.lock'], 'yarn install --frozen-lockfile', 'yarn test'],
  [['yarn.lock', '.yarnrc.yml'], 'yarn install --immutable', 'yarn test'],
  [['bun.lock'], 'bun install --frozen-lockfile', 'bun run test'],
])('with %j, the install is a set-up whose key has those files', async (names, install, command) => {
  const files = {
    'package.json': TESTED,
    'fixtures/package.json': '{ broken',
    ...Object.fromEntries(names.map((name) => [name, ''])),
  };
  expect(await detect(files)).toMatchObject({
    command,
    setup: {
      command: install,
      key: expect.arrayContaining([...names, '**/package.json']),
      keep: expect.arrayContaining(['**/node_modules']),
    },
  });
});

test.each([
  [{ scripts: { postinstall: 'prisma generate' } }, 'web/package.json has a "postinstall" script'],
  [{ dependencies: { ui: 'file:../ui.tgz' } }, 'web/package.json takes ui from a path'],
  [{ bin: 'cli.js' }, 'web/package.json has a "bin"'],
])('an install that needs the source, as with %j, stays in the command', async (manifest, noSetupBecause) => {
  const found = await detect({
    'package.json': TESTED,
    'package-lock.json': '',
    'web/package.json': manifest,
  });
  expect(found).toEqual({ command: 'npm ci && npm test', noSetupBecause, from: 'package.json' });
});
