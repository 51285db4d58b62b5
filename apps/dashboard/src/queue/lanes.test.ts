import { lanesOf } from './lanes';

const lanes = (...line) =>
  lanesOf(line.map((scopes, n) => ({ id: n + 1, scopes }))).map(({ scopes, requests }) => [
    scopes,
    requests.map(({ id }) => id),
  ]);

test('requests that share a scope, directly or through another, are one lane in the order of the line', () => {
  expect(lanes(['web'], ['docs'], ['api'], ['api', 'db'], ['db', 'web', 'api'])).toEqual([
    [
      ['api', 'web', 'db'],
      [1, 3, 4, 5],
    ],
    [['docs'], [2]],
  ]);
});

test('those that affect every scope, and those not yet scoped, join no lanes together', () => {
  expect(lanes(['web'], ['*'], ['api'], null, ['*'])).toEqual([
    [['web'], [1]],
    [['*'], [2, 5]],
    [['api'], [3]],
    [[], [4]],
  ]);
});
