import { filePattern } from './gitea/globs';
import { dependenciesIn, issuesClosedBy, withoutClosingKeywords } from './references';
import { unknownSettings } from './rules';

const home = { url: 'https://git.example.com', repo: 'acme/shop' };

test.each([
  ['Closes #1, fixes: #2 and RESOLVED acme/shop#3.', [1, 2, 3]],
  ['Fixes https://git.example.com/acme/shop/issues/4\r\nFixes GH-5', [4, 5]],
  ['Fixes other/shop#1, prefixes #2, see #3', []],
  ['`fixes #1`\n```\nfixes #2\n```\n<!-- Fixes #3 -->', []],
])('%j closes %j', (description, issues) => {
  expect(issuesClosedBy(home, description)).toEqual(issues);
  expect(issuesClosedBy(home, withoutClosingKeywords(description))).toEqual([]);
});

test.each([
  ['Depends-On: #1, #2 and #3.\r\ndepends on: acme/shop#4', [1, 2, 3, 4], []],
  ['Depends-On: https://git.example.com/acme/shop/pulls/5/files', [5], []],
  ['Depends-On: other/shop#1 12', [], ['other/shop#1', '12']],
  ['Depends-On: none\nDepends-On: N/A\n> Depends-On: #1\n<!--\nDepends-On: #2\n-->', [], []],
])('%j depends on %j', (description, pulls, foreign) => {
  const expected = { pulls: pulls.map((number) => ({ home, number })), foreign };
  expect(dependenciesIn(home, description, [home])).toEqual(expected);
});

test.each([
  ['.gitea/**', '.gitea/workflows/ci.yml', true],
  ['docs/**.txt', 'Docs/a/b.txt', true],
  ['*.{yml,json}', 'package.json', true],
  ['*.md', 'docs/a.md', false],
  ['v[0-9].txt', 'v1atxt', false],
])("Gitea's pattern %s on %s gives %s", (glob, path, matches) => {
  expect(filePattern(glob).test(path)).toBe(matches);
});

test('only a setting that is both unknown and turned on is named', () => {
  const settings = {
    known: true,
    off: false,
    empty: [],
    disabled: { enabled: false },
    on: true,
    listed: ['a'],
  };
  expect(unknownSettings(settings, ['known'])).toEqual(['on', 'listed']);
});
