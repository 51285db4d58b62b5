import { parseConfig } from '@landq/config';
import { detectIgnored } from './ignored';
import { configText } from './template';

const ignoredIn = (files) =>
  detectIgnored({
    paths: Object.keys(files),
    has: (name) => name in files,
    read: async (name) => files[name] ?? '',
  });
const scripts = (entries) => ({ 'package.json': JSON.stringify({ scripts: entries }, null, 2) });
const CHANGESETS = { '.changeset/config.json': '{}' };

test('only the release notes that a project keeps are ignored', async () => {
  expect(await ignoredIn({ 'README.md': '', 'change/rates.json': '' })).toEqual([]);
  expect(await ignoredIn({ ...CHANGESETS, ...scripts({ release: 'changeset status' }) })).toEqual([
    '.changeset/**/*.md',
  ]);
});

test('notes that a build reads are not ignored', async () => {
  expect(await ignoredIn({ ...CHANGESETS, ...scripts({ pretest: 'changeset status' }) })).toEqual([]);
  const turbo = JSON.stringify({ globalDependencies: ['.changeset/**'] });
  expect(await ignoredIn({ ...CHANGESETS, 'turbo.json': turbo })).toEqual([]);
});

test('the config has them if it has scopes', () => {
  const ignoreWith = (scopes) => {
    const tests = { command: 'true', from: 'package.json', scopes };
    const text = configText({ root: '.', tests, ignore: ['.changeset/**/*.md'] });
    return parseConfig(text, 'landq.yaml').queues.main.ignore;
  };
  expect(ignoreWith('workspaces')).toEqual(['.changeset/**/*.md']);
  expect(ignoreWith(undefined)).toBeUndefined();
});
