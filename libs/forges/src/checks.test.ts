import { tally } from './checks';
import { RateLimit } from './http/rate-limit';
import { skipsCi, withoutSkipCi } from './skip-ci';

const checks = (states) => Object.entries(states).map(([name, state]) => ({ name, state }));
const names = (found) => found.map(({ name }) => name);

test("no checks at all is never a pass, and nor is landq's own", () => {
  expect(tally([], ['*'], []).missing).toEqual(['*']);
  expect(tally(checks({ landq: 'passed' }), ['*'], []).missing).toEqual(['*']);
});

test('a name is plain text but for "*", and every check that it matches must pass', () => {
  const reported = checks({
    'CI / test (20.x)': 'passed',
    'CI / test (22.x)': 'pending',
    'CI / test 20-x': 'failed',
  });
  expect(tally(reported, ['CI / test (20.x)'], [])).toMatchObject({ failed: [], pending: [], missing: [] });
  expect(names(tally(reported, ['CI / test (*)'], []).pending)).toEqual(['CI / test (22.x)']);
});

test('a real failure is named before the skips and cancels that follow from it', () => {
  const reported = checks({ gate: 'skipped', docs: 'skipped', mac: 'cancelled', linux: 'failed' });
  expect(names(tally(reported, ['*'], ['docs']).failed)).toEqual(['linux', 'gate', 'mac']);
});

test.each([
  '[skip ci]',
  '[CI SKIP]',
  '[no ci]',
  '[skip actions]',
  '[actions skip]',
  '[skip-ci]',
  '***NO_CI***',
  '\n\nskip-checks:true',
])('%j is made harmless', (marker) => {
  expect(skipsCi(`fix ${marker}`)).toBe(true);
  expect(skipsCi(withoutSkipCi(`fix [${marker}] ${marker}`))).toBe(false);
});

test('a rate limit is told from a refusal, and one with no stated end is waited out ever longer', () => {
  const rateLimit = new RateLimit();
  const secondsOf = (...reply) =>
    Math.round(
      (Date.parse(
        rateLimit
          .pauseIfLimited(...reply)
          .message.split(' ')
          .at(-1),
      ) -
        Date.now()) /
        10_000,
    ) * 10;
  expect(
    rateLimit.pauseIfLimited(403, { 'x-ratelimit-remaining': '7' }, 'Resource not accessible'),
  ).toBeUndefined();
  expect(() => rateLimit.throwIfPaused()).not.toThrow();

  expect(secondsOf(429, { 'retry-after': '30' }, '')).toBe(30);
  const secondary = [403, {}, 'You have exceeded a secondary rate limit'];
  expect([secondsOf(...secondary), secondsOf(...secondary)]).toEqual([60, 120]);
  expect(() => rateLimit.throwIfPaused()).toThrow(/rate limit/);
});
