import { checksNamed, tally as tallyOf } from './checks';
import { checkPattern } from './gitea/globs';
import { WritePace } from './github/throttling';
import { RateLimit } from './http/rate-limit';
import { skipsCi, withoutSkipCi } from './skip-ci';

const checks = (states) => Object.entries(states).map(([name, state]) => ({ name, state }));
const tally = (reported, required, skippable) => tallyOf(reported, checksNamed(required), skippable);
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

test.each([
  ['ci / test ({push,pull_request})', 'ci / test (pull_request)', true],
  ['ci / test ({push,pull_request})', 'ci / test (schedule)', false],
  ['ci/{lint,test-{1,2?}}', 'ci/test-2b', true],
  ['node [!a-z]*', 'node 22.x / linux', true],
  ['a\\*b, c', 'a*b, c', true],
  ['a.b', 'a-b', false],
])("whether Gitea's pattern %j takes the check %j is %s", (glob, name, fits) =>
  expect(checkPattern(glob).test(name)).toBe(fits),
);

test("an account's writes stay within 80 a minute and 500 an hour, and progress gives way first", () => {
  jest.useFakeTimers({ now: 0 });
  const paceOf = (repo) => WritePace.of({ url: 'https://github.com', repo, tokenEnv: 'TOKEN' });
  const [times, spare] = [[], []];
  for (let second = 0; second < 7_200; second += 2) {
    jest.setSystemTime(second * 1000);
    spare.push(paceOf('acme/shop').hasSpare());
    try {
      for (const repo of ['acme/shop', 'acme/docs'])
        times.push(Date.now() + Math.max(0, paceOf(repo).admit()));
    } catch (error) {
      expect(error.message).toMatch(/500 writes an hour is used up until/);
    }
  }
  jest.useRealTimers();
  const mostWithin = (ms) =>
    Math.max(...times.map((from) => times.filter((at) => at >= from && at < from + ms).length));
  expect([mostWithin(3_600_000), times.length]).toEqual([500, 1_000]);
  expect(mostWithin(60_000)).toBeLessThanOrEqual(80);
  expect(spare.indexOf(false)).toBe(125);
});
