import { passRateOf, withVerdict } from './pass-rates';

test('on day one most builds pass', () => {
  expect(passRateOf([], ['web'])).toBe(0.92);
});

test('one rejection hardly moves the pass rate, and many do', () => {
  const after = (count) =>
    Array.from({ length: count }).reduce((row) => withVerdict(row, 'web', false), undefined);
  expect(passRateOf([after(1)], ['web', 'api'])).toBeGreaterThan(0.85);
  expect(passRateOf([after(40)], ['web', 'api'])).toBeLessThan(0.35);
});
