import { written } from '../testing';

const withStep = (run, files) => ({
  'pnpm-lock.yaml': '',
  '.github/workflows/ci.yml': {
    on: 'pull_request',
    jobs: { ci: { 'runs-on': 'ubuntu-latest', steps: [{ run }] } },
  },
  ...files,
});
const member = (name) => ({ name, scripts: { test: 'test ! -e BAD' } });
const PACKAGES = {
  'package.json': {},
  'pnpm-workspace.yaml': 'packages: [a, b]',
  'a/package.json': member('a'),
  'b/package.json': member('b'),
};
const SUITE = {
  'package.json': { jest: { transform: {} } },
  'tax.js': 'exports.rate = 20;',
  'tax.test.js': "test('rate', () => expect(require('./tax').rate).toBe(20));",
};

// Each edit is a commit of its own, so the break is never in the last one.
describe.each([
  ['pnpm --filter "...[HEAD~1]" test', PACKAGES, { 'a/BAD': '' }],
  ['pnpm --filter "[origin/main]" test', PACKAGES, { 'a/BAD': '' }],
  ['pnpm --filter "[main]" test', PACKAGES, { 'a/BAD': '' }],
  ['jest --onlyChanged', SUITE, { 'tax.js': '' }],
])('%s', (run, files, broken) => {
  test('tests all the commits of a candidate', async () => {
    const { failing } = await written(withStep(run, files));
    const later = { 'b/notes.md': '' };
    expect([failing(later).length, failing({ ...broken, ...later }).length]).toEqual([0, 1]);
  });

  test('tests everything on the bare target', async () => {
    const [green, red] = [withStep(run, files), withStep(run, { ...files, ...broken })];
    expect([(await written(green)).failing().length, (await written(red)).failing().length]).toEqual([0, 1]);
  });
});

test('a package that a candidate does not change is still left out', async () => {
  const { failing } = await written(withStep('pnpm --filter "[HEAD^]" test', { ...PACKAGES, 'a/BAD': '' }));
  expect(failing({ 'b/notes.md': '' })).toEqual([]);
});

test('a lint of the changed files does not get the older ones', async () => {
  const { failing } = await written(
    withStep('./lint --since=HEAD~1', {
      lint: '#!/usr/bin/env node\nprocess.exit(+/BAD/.test(require("child_process").execSync("git diff --name-only HEAD~1")))',
      'old/BAD': '',
    }),
  );
  expect([failing(), failing({ 'new/BAD': '', 'notes.md': '' })]).toEqual([[], ['build']]);
});
