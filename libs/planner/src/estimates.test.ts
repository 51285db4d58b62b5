import { estimate, learn } from './estimates';

const after = (scope, seen) => seen.reduce((row, one) => learn(row, scope, one), undefined);
const times = (count, seen) => Array.from({ length: count }, () => seen);

test('on day one a build takes ten minutes and most pass', () => {
  expect(estimate([], ['web'])).toEqual({ estimateSec: 600, passRate: 0.92 });
});

test('the first build sets the length, and later ones follow a change of pace', () => {
  expect(after('web', [{ buildSec: 30 }]).meanSec).toBe(30);
  const slower = after('web', [...times(100, { buildSec: 30 }), ...times(30, { buildSec: 300 })]);
  expect(slower.meanSec).toBeGreaterThan(280);
});

test('a batch is as slow as its slowest scope, and a new scope is like the whole queue', () => {
  const history = Object.entries({ '*': 200, web: 50, api: 900 }).map(([scope, buildSec]) =>
    after(scope, [{ buildSec }]),
  );
  const lengths = [['web'], ['web', 'api'], ['new'], ['*']].map(
    (scopes) => estimate(history, scopes).estimateSec,
  );
  expect(lengths).toEqual([50, 900, 200, 200]);
});

test('one rejection hardly moves the pass rate, and many do', () => {
  const rate = (count) => estimate([after('web', times(count, { passed: false }))], ['web', 'api']).passRate;
  expect(rate(1)).toBeGreaterThan(0.85);
  expect(rate(40)).toBeLessThan(0.35);
});

test('a length from a clock that jumped cannot spoil the average', () => {
  expect(after('web', [{ buildSec: 30 }, { buildSec: NaN }, { buildSec: -1e9 }]).meanSec).toBe(15);
});
