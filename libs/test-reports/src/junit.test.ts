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
import { emptyReport, hasPassed, testId, withRetriesOfPass } from './report';

// Jest 30 with jest-junit 17, Vitest 4, Node 20, pytest 7, gotestsum 1.8 and Surefire 3.2 wrote these.
// Only paths and host names were changed, and Surefire's properties and stack frames removed.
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
  ['surefire', 3, ['shop.CartTest › adds'], /^red .*\njava.lang.Error: red /],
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

test.each(['flakyFailure', 'flakyError'])("Surefire's %s is a pass after a retry", async (element) => {
  const report = await read(readFileSync(fixture('surefire'), 'utf8').replaceAll('flakyFailure', element));
  expect(report.retried).toMatchObject([{ name: 'once', message: 'java.lang.AssertionError: first' }]);
  expect(hasPassed(report, report.retried[0].id)).toBe(true);
  expect([report.failedCount, report.problem]).toEqual([1, undefined]);
});

test('in a run that passed, a failure and a pass of one name are a retry', async () => {
  const report = withRetriesOfPass(await read(createReadStream(fixture('gotestsum'))));
  expect(report.retried.map(({ name }) => name)).toEqual(['TestRetried']);
  expect(report.failed.map(({ name }) => name)).toEqual(['TestRounds/half_up', 'TestRounds']);
});

test.each([
  ['&#27;[31mno&#27;[0m', 'no'],
  ['&#x1b;[1mno&#x001B;[22m', 'no'],
  ['\x1b[31mno\x1b[0m', 'no'],
  ['#x1B[31mno#x1B[0m', 'no'],
  ['n\0o&#0;&#8;\x07\x7f', 'no'],
  ['&#55357;&#56832; &#xD83D; &#xFFFF; &#9999999;', '😀 \ufffd \uffff \ufffd'],
  ['a\rb&#13;&#10;c', 'a\nb\nc'],
  ['&amp;#1; &lt;', '&#1; <'],
])('a message with %j still names its test', async (written, message) => {
  const failure = `<failure message="${written}">${written}</failure><system-out>${written}</system-out>`;
  const report = await read(suite(`<testcase name="a">${failure}</testcase>`));
  expect(report.problem).toBeUndefined();
  expect(report.failed).toMatchObject([{ name: 'a', message }]);
});

test('a name with such characters has a plain label, and the ID of the name that is stored', async () => {
  const [test] = (await read(suite('<testcase name="a&#0;b&#xD83D;"><failure/></testcase>'))).failed;
  expect([testLabel(test), test.id]).toEqual(['a b\ufffd', testId(test)]);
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

test('a long message keeps its end, where a Python traceback names its error', async () => {
  const traceback = `Traceback:\n${'shop/cart.py:1: in module\n'.repeat(500)}E   ImportError: no tax`;
  const { failed } = await read(suite(`<testcase name="t"><error>${traceback}</error></testcase>`));
  expect(failed[0].message).toMatch(/^Traceback:\n[^]{0,2000}\nE {3}ImportError: no tax$/);
});
