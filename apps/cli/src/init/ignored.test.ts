import { filesWith } from '../project/testing';
import { detectIgnored } from './ignored';
import { written } from './testing';

const ignoredIn = (files) => detectIgnored(filesWith(files));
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

test('the config has them if it has scopes', async () => {
  const ignoreWith = async (workspaces) => {
    const manifests = { 'package.json': { workspaces, scripts: { test: 'mocha' } }, 'a/package.json': {} };
    return (await written({ ...CHANGESETS, ...manifests })).queue.ignore;
  };
  expect([await ignoreWith(['a']), await ignoreWith([])]).toEqual([['.changeset/**/*.md'], undefined]);
});
