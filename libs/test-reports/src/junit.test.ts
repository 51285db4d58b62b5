import {
  createReadStream,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { testLabel } from '@landq/contracts';
import { listReportFiles, readNewReports } from './files';
import { readJunit } from './junit';
import { emptyReport, hasPassed, testId } from './report';

// Jest 30 with jest-junit 17, Vitest 4, Node 20, pytest 7 and gotestsum 1.8 wrote these. Only paths and host names were changed.
const fixture = (runner) => join(__dirname, 'fixtures', `${runner}.xml`);

async function read(source) {
  const report = emptyReport();
  await readJunit(
    report,
    typeof source === 'string' ? Readable.from([Buffer.from(source)]) : source,
    'r.xml',
  );
  return report;
}
const suite = (cases, attributes = '') => `<testsuite name="s" ${attributes}>${cases}</testsuite>`;
const NESTED = 'with <tax> & "fees"';

test.each([
  [
    'jest',
    7,
    [
      `cart ${NESTED} rounds (half up)`,
      `cart ${NESTED} same name`,
      'Test suite failed to run › js/broken.test.js',
    ],
    /Expected: 4/,
  ],
  [
    'vitest',
    6,
    [
      'js/broken.test.js',
      `js/cart.test.js › cart > ${NESTED} > rounds (half up)`,
      `js/cart.test.js › cart > ${NESTED} > same name`,
    ],
    /Failed to parse/,
  ],
  ['node', 6, ['rounds (half up)', 'same name'], /3 !== 4/],
  [
    'pytest',
    6,
    ['test_cart.TestCart › test_rounds[3 \\u20ac]', 'test_cart › test_opens'],
    /^AssertionError: assert '3 €' == '<4>'/,
  ],
  [
    'gotestsum',
    8,
    ['TestRounds/half_up', 'TestRounds', 'TestRetried'].map((name) => `example.com/shop › ${name}`),
    /got 3, want 4/,
  ],
])("it reads %s's report", async (runner, tests, failed, message) => {
  const report = await read(createReadStream(fixture(runner), { highWaterMark: 7 }));
  expect(report.problem).toBeUndefined();
  expect(report.tests).toBe(tests);
  expect(report.failed.map(testLabel)).toEqual(failed);
  expect(report.failed[0].message).toMatch(message);
});

test('a test has not passed if it was skipped, or if one of the same name failed', async () => {
  const report = await read(createReadStream(fixture('node')));
  const passed = (name) => hasPassed(report, testId({ classname: 'test', name }));
  expect(['adds up', 'same name', 'ships', 'later', 'unknown'].filter(passed)).toEqual(['adds up']);
});

test("Surefire's own retries count as their last attempt", async () => {
  const flaky =
    '<testcase name="a"><flakyFailure message="once"><stackTrace>at A</stackTrace></flakyFailure></testcase>';
  const broken = '<testcase name="b"><failure message="first"/><rerunFailure message="again"/></testcase>';
  const report = await read(suite(flaky + broken, 'failures="2"'));
  expect(report.failed).toMatchObject([{ name: 'b', message: 'first' }]);
  expect([report.passes.size, report.problem]).toEqual([1, undefined]);
});

test('a byte-order mark, CRLF and colour codes change nothing', async () => {
  const clean = readFileSync(fixture('pytest'), 'utf8');
  const saved = await read(
    `\ufeff${clean.replaceAll('\n', '\r\n').replace('failed on setup', '\x1b[31mfailed\x1b[0m on setup')}`,
  );
  expect(saved.failed).toEqual((await read(clean)).failed);
});

test.each([
  ['', 'r.xml is empty'],
  ['<testsuite><testcase name="a"/><testcase na', 'r.xml is cut short'],
  ['<html></html>', 'r.xml is not JUnit XML: it begins with <html>'],
  ['PASS a.test.js', /^r.xml is not well-formed XML in UTF-8, at line 1/],
  [Readable.from([Buffer.from(`\ufeff${suite('')}`, 'utf16le')]), /UTF-8/],
  [
    '<!DOCTYPE a [<!ENTITY e SYSTEM "file:///etc/hostname">]><testsuite name="&e;"/>',
    /Invalid character entity/,
  ],
  ['<testsuite>'.repeat(200), /deeper than the limit/],
  [suite('<testcase name="a"/>', 'errors="1"'), 'a suite counts more failures than it lists'],
  [suite('<error message="the JVM crashed"/>'), 'a suite failed outside its tests'],
])('a broken report names its problem: %#', async (source, problem) => {
  expect((await read(source)).problem).toMatch(problem);
});

test('it keeps a bounded number of failures, and stops at the limit of tests', async () => {
  function* endless() {
    yield Buffer.from('<testsuite>');
    for (let n = 0; ; n++)
      yield Buffer.from(
        `<testcase name="f${n}"><failure/></testcase>${'<testcase name="p"><skipped/></testcase>'.repeat(499)}`,
      );
  }
  const report = await read(Readable.from(endless()));
  expect(report).toMatchObject({
    tests: 100_000,
    failedCount: 200,
    problem: 'r.xml takes the reports past the limit of 100,000 tests',
  });
  expect(report.failed).toHaveLength(100);
});

test('it stops at the limit of bytes', async () => {
  const report = { ...emptyReport(), bytes: 100 * 1024 * 1024 - 5 };
  expect(await readJunit(report, Readable.from([Buffer.from(suite(''))]), 'r.xml')).toMatch(
    /limit of 100 MiB/,
  );
});

test('only reports that the command has written inside the checkout are read', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'landq-reports-'));
  try {
    const checkout = join(folder, 'repo');
    const globs = ['reports/**/*.xml', 'linked/*.xml'];
    mkdirSync(join(checkout, 'reports'), { recursive: true });
    writeFileSync(join(checkout, 'reports/committed.xml'), suite('<testcase name="old"/>'));
    const before = await listReportFiles(checkout, globs);
    writeFileSync(join(folder, 'outside.xml'), suite('<testcase name="outside"/>'));
    symlinkSync(join(folder, 'outside.xml'), join(checkout, 'reports/link.xml'));
    symlinkSync(folder, join(checkout, 'linked'));
    expect((await readNewReports(checkout, globs, before)).problem).toMatch(/no report that matches/);

    writeFileSync(join(checkout, 'reports/new.xml'), suite('<testcase name="new"/>'));
    expect(await readNewReports(checkout, globs, before)).toMatchObject({ files: 1, tests: 1 });
  } finally {
    rmSync(folder, { recursive: true });
  }
});
