import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig, withoutSecrets } from './index';

const folder = mkdtempSync(join(tmpdir(), 'landq config '));
const file = join(folder, 'landq.yaml');
afterAll(() => rmSync(folder, { recursive: true }));

function load(content) {
  writeFileSync(file, content);
  return loadConfig(file);
}
const yaml = (more = '', build = '') =>
  `queues:\n  main:\n    repo: /srv/shop.git\n    build:\n      command: npm test\n${build && `      ${build}\n`}${more && `    ${more}\n`}`;
const main = (...parts) => load(yaml(...parts)).queues.main;

test('the defaults are those of the manual', () => {
  expect(main()).toMatchObject({
    strategy: 'squash',
    buildBudget: 4,
    maxChangesPerBuild: 1,
    scopes: 'all',
    build: { timeout: 30 * 60_000, retries: 0 },
  });
});

test.each([
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['bare CRs', (text) => text.replaceAll('\n', '\r')],
  ['a no-break space in a comment', (text) => `# our\u00a0queue\n${text}`],
  ['a byte-order mark', (text) => `\uFEFF${text}`],
  ['no last newline', (text) => text.trimEnd()],
  ['trailing spaces', (text) => text.replaceAll('\n', '  \n')],
  ['document markers', (text) => `---\n${text}...\n`],
])('a file with %s reads as a clean one', (_, save) => {
  const text = yaml('target: main', 'timeout: 5m');
  expect(load(save(text))).toEqual(load(text));
});

test.each(['3.10', '010', 'true', 'no', '1e3', 'release/2.x'])('the target %s is read as typed', (name) => {
  expect(main(`target: ${name}`).target).toBe(name);
});

test.each([
  ['30 min', 1_800_000],
  ['1h 30m', 5_400_000],
  ['1.5 Hours', 5_400_000],
  ['90s', 90_000],
])('the timeout %s is understood', (typed, millis) => {
  expect(main('', `timeout: ${typed}`).build.timeout).toBe(millis);
});

test('a path is taken from the file, spaces and all, and a URL is left alone', () => {
  const repoOf = (repo) => load(yaml().replace('/srv/shop.git', repo)).queues.main.repo;
  expect(repoOf('my repos/shop.git')).toBe(join(folder, 'my repos/shop.git'));
  expect(repoOf('git@example.com:acme/shop.git')).toBe('git@example.com:acme/shop.git');
});

test.each([
  [yaml('buildbudget: 2'), '6: queues.main.buildbudget: is not a known key; did you mean "buildBudget"?'],
  [
    yaml().replace('command', 'comand'),
    '5: queues.main.build.comand: is not a known key; did you mean "command"?',
  ],
  [
    yaml('strategy: sqash'),
    '6: queues.main.strategy: must be one of squash, rebase, merge, not "sqash"; did you',
  ],
  [yaml('buildBudget: 0'), '6: queues.main.buildBudget: must be a whole number from 1'],
  [yaml('', 'timeout: 30'), '6: queues.main.build.timeout: must be a time with its unit'],
  [yaml('', 'external: true'), '4: queues.main.build: needs exactly one of'],
  [yaml('scopes: { path: {} }'), '6: queues.main.scopes.path: is not a known key; did you mean "paths"?'],
  [yaml('repo: /again'), '6: Map keys must be unique'],
  [yaml().replace('    repo', '\trepo'), '3: Tabs are not allowed as indentation'],
  [yaml().replace('main', 'Main'), '2: queues.Main: a queue name is up to 64 lower-case letters'],
  [yaml().replace(/ *repo.*\n/, ''), '2: queues.main.repo: is missing'],
  [yaml().replace('npm test', 'npm\u00a0test'), '5: has a no-break space'],
  ['```yaml\n' + yaml() + '```\n', '1: is a Markdown code fence'],
  ['', '1: the file: is empty'],
])('a mistake is named by file, line and key: %#', (text, message) => {
  expect(() => load(text)).toThrow(`${file}:${message}`);
});

test('a file that is missing, or not UTF-8, says so', () => {
  expect(() => loadConfig(join(folder, 'none.yaml'))).toThrow('none.yaml does not exist');
  expect(() => load(Buffer.from(`\uFEFF${yaml()}`, 'utf16le'))).toThrow('save it as UTF-8');
});

test("commands get none of landq's secrets", () => {
  const config = { queues: { main: { forge: { tokenEnv: 'FORGE_TOKEN' } } } } as never;
  const env = { PATH: '/bin', FORGE_TOKEN: 'a', LANDQ_TOKEN: 'b', LANDQ_MYSQL_URL: 'c' };
  expect(withoutSecrets(env, config)).toEqual({ PATH: '/bin' });
});

test("a committer's name and address each have their default", () => {
  expect(main('committer: { name: Shop bot }').committer).toEqual({
    name: 'Shop bot',
    email: 'landq@localhost',
  });
  expect(main('committer: { email: bot@example.com }').committer.name).toBe('landq');
});
