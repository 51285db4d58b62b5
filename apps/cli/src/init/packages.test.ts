import { detectTestSetup } from './test-setup';

const TESTED = { scripts: { test: 'mocha', postinstall: 'prisma generate' } };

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
  [['package-lock.json'], 'npm', 'npm test'],
  [['pnpm-lock.yaml', 'pnpm-workspace.yaml'], 'pnpm', 'pnpm test'],
  [['yarn.lock'], 'yarn-classic', 'yarn test'],
  [['yarn.lock', '.yarnrc.yml'], 'yarn', 'yarn test'],
  [['bun.lock'], 'bun', 'bun run test'],
])('with %j, the install is the set-up %s, whatever scripts it has', async (names, setup, command) => {
  const files = {
    'package.json': TESTED,
    'fixtures/package.json': '{ broken',
    ...Object.fromEntries(names.map((name) => [name, ''])),
  };
  expect(await detect(files)).toMatchObject({ command, setup });
});
