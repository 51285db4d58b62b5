import { formatTrace, parseTrace } from './trace';

const good = { id: 'a', atSec: 0, scopes: ['web'], estimateSec: 60, buildSec: 50, failAt: 0.5 };
const line = (fields) => JSON.stringify({ ...good, ...fields });

test.each([
  ['{"id":', 'not JSON'],
  ['[1]', 'the line'],
  [line({}), 'the id "a" is already used on line 1'],
  [line({ id: 'b', atSec: -1 }), 'atSec'],
  [line({ id: 'b', buildSec: undefined }), 'buildSec'],
  [line({ id: 'b', estimateSec: '1,200' }), 'estimateSec'],
  [line({ id: 'b', failAt: 50 }), 'failAt'],
  [line({ id: 'b', jobSec: { web: 1 } }), 'give jobSec on every line or on none'],
  [line({ id: 'b', jobSec: { api: 1 } }), 'jobSec: "api" is not one of'],
  [line({ id: 'b', jobSec: {} }), 'jobSec: it has no job for "web"'],
  [line({ id: 'b', scopes: 'web' }), 'scopes'],
  [line({ id: 'b', break: 'web' }), 'unknown field "break"; did you mean "breaks"?'],
  [line({ id: 'b', breaks: 'api' }), 'breaks: "api" is not one of'],
  [line({ id: 'b', clashes: [{ with: 'z', scope: 'web' }] }), 'clashes: "z" is no other change'],
  [line({ id: 'b', clashes: [{ with: 'a', scope: 'api' }] }), 'clashes: "api" must be a scope of both'],
])('%s is refused with its line number', (bad, problem) => {
  expect(() => parseTrace(`${line({})}\n\n${bad}\n`, 'my.jsonl')).toThrow(`my.jsonl, line 3: ${problem}`);
});

test('an empty trace is refused', () => {
  expect(() => parseTrace('\n', 'my.jsonl')).toThrow('my.jsonl holds no changes');
});

test('a byte order mark, CRLF, blank lines, quoted numbers, nulls and extra fields change nothing', () => {
  const typed = `\uFEFF${line({ buildSec: '50', breaks: null, author: 'x' })}\r\n\r\n  ${line({ id: 'b' })} \r\n`;
  expect(parseTrace(typed, 'typed')).toEqual([good, { ...good, id: 'b' }]);
});

test('a change with no scopes affects them all, and a written trace reads back the same', () => {
  const trace = parseTrace(line({ scopes: [], priority: 2, breaks: 'web' }), 'one');
  expect(trace).toEqual([{ ...good, scopes: ['*'], priority: 2, breaks: 'web' }]);
  expect(parseTrace(formatTrace(trace), 'again')).toEqual(trace);
});

test('a trace with jobs reads back the same', () => {
  const trace = parseTrace(
    line({ scopes: ['*'], buildSec: undefined, jobSec: { web: '20', api: 5 } }),
    'jobs',
  );
  expect(trace).toMatchObject([{ jobSec: { web: 20, api: 5 }, buildSec: 25 }]);
  expect(parseTrace(formatTrace(trace), 'again')).toEqual(trace);
});
