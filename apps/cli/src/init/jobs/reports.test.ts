import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { testLabel } from '@landq/contracts';
import { hasPassed, namePatternOf, pluginInstaller, readNewReports, testListOf } from '@landq/test-reports';
import { filesWith } from '../../project/testing';
import { reportingFor } from './reports';

let dir;
beforeEach(() => (dir = realpathSync(mkdtempSync(join(tmpdir(), 'landq reports-')))));
afterEach(() => rmSync(dir, { recursive: true }));

const write = (files) =>
  Object.entries(files).forEach(([name, text]) => writeFileSync(join(dir, name), text));

const reportingOf = (manifest, command = 'npm test') =>
  reportingFor(filesWith({ 'package.json': manifest }), command);

async function run(line, quarantined, more = {}) {
  write({ list: testListOf(quarantined), installer: pluginInstaller(quarantined) });
  const env = { PATH: process.env.PATH, TMPDIR: dir, LANDQ_QUARANTINED_TESTS: join(dir, 'list'), ...more };
  const { status, stdout } = spawnSync('sh', ['-c', `. ./installer; ${line}`], {
    cwd: dir,
    env,
    encoding: 'utf8',
  });
  return { status, stdout, report: await readNewReports(dir, ['*.xml'], new Map()) };
}

const ODD = `adds "up" (1+1) $x 'é'`;
const testsThat = (fail) => `
  const check = () => { if (${fail}) throw new Error('\\x1b[31mno\\0'); };
  describe('cart', () => { test(${JSON.stringify(ODD)}, check); test(${JSON.stringify(`${ODD} too`)}, () => {}); });
  describe('till', () => { test(${JSON.stringify(ODD)}, () => {}); });
  test('-top', check);`;

test("Node's runner reruns the failed tests, and leaves out exactly the quarantined ones", async () => {
  const header = "const { describe, test } = require('node:test');";
  const manifest = JSON.stringify({ scripts: { test: 'node --test' } });
  write({
    'package.json': manifest,
    'a.test.js': header + testsThat(true),
    'b.test.js': header + testsThat(false),
  });
  const { test: command, rerun } = await reportingOf(manifest);

  const { failed } = (await run(command, [])).report;
  expect(failed.map(testLabel)).toEqual([`a.test.js > cart › ${ODD}`, 'a.test.js › -top']);
  const again = await run(rerun, [], { LANDQ_FAILED_PATTERN: namePatternOf(failed.slice(1)) });
  expect(again.report.failed.map(testLabel)).toEqual(['a.test.js › -top']);

  const { status, report } = await run(command, failed);
  expect([status, report.passes.size, failed.some(({ id }) => hasPassed(report, id))]).toEqual([0, 6, false]);
  expect((await run(command, failed.slice(1))).status).toBe(1);
});

test("Jest leaves out exactly the quarantined tests, and keeps the project's own filter", async () => {
  const manifest = { scripts: { test: 'jest' }, devDependencies: { 'jest-junit': '17' } };
  write({
    'package.json': JSON.stringify(manifest),
    'a.test.js': `${testsThat(true)} test('slow', check);`,
    'b.test.js': testsThat(false),
  });
  symlinkSync(join(__dirname, '../../../../../node_modules'), join(dir, 'node_modules'));
  const [flag] = /--testRunner=\S+/.exec((await reportingOf(manifest)).test);
  const quarantined = [`cart ${ODD}`, ' -top'].map((name) => ({ classname: 'a.test.js', name }));

  const { status, stdout } = await run(`node_modules/.bin/jest --json -t '^(?!slow)' ${flag}`, quarantined);

  expect([status, JSON.parse(stdout)]).toMatchObject([0, { numPassedTests: 6, numPendingTests: 3 }]);
  expect((await reportingOf({ ...manifest, jest: { testRunner: 'mine' } })).test).not.toContain(
    '--testRunner',
  );
});

test("Vitest's plugin takes a call with no files, as Vitest 1's type checker makes", async () => {
  const script = 'new (await import(process.argv[1])).default().onCollected()';
  const { status } = await run(`node --input-type=module -e '${script}' "$LANDQ_PLUGINS/vitest.mjs"`, []);
  expect(status).toBe(0);
});

test.each([
  ['surefire:3.2.5', /^--batch-mode test -Dsurefire.excludesFile=/],
  ['maven-surefire-plugin:2.22.3', /^landq: only Surefire 3.*\n--batch-mode test\n$/],
])('Maven with %s', async (plugin, output) => {
  const script = `#!/bin/sh\ncase "$*" in *:help) echo '--- ${plugin}:help' ;; *) echo "$*"; cp "$LANDQ_PLUGINS/surefire-excludes" . ;; esac`;
  writeFileSync(join(dir, 'mvnw'), script, { mode: 0o755 });
  const quarantined = ['adds', 'rounds(int)[1]', '*'].map((name) => ({ classname: 'shop.Cart$In', name }));

  expect((await run((await reportingOf({}, './mvnw --batch-mode test')).test, quarantined)).stdout).toMatch(
    output,
  );
  expect(readFileSync(join(dir, 'surefire-excludes'), 'utf8')).toBe('%regex[shop/Cart\\$In.class#adds]\n');
});

test('a runner that has chosen its own reporter is left alone', async () => {
  expect(await reportingOf({ scripts: { test: 'vitest run --reporter=dot' } })).toBeUndefined();
  expect(await reportingOf({}, 'pytest --junitxml=out.xml')).toBeUndefined();
  expect((await reportingOf({}, 'poetry run pytest -q')).test).toMatch(
    /^PYTHONPATH=\S+ poetry run pytest -q -p landq_pytest /,
  );
});

test('the flags go to `pnpm run test`, since pnpm 9.1 refuses them after `pnpm test`', async () => {
  const { rerun } = await reportingOf({ scripts: { test: 'vitest' } }, 'pnpm test');
  expect(rerun).toMatch(/^pnpm run test --reporter=/);
});
