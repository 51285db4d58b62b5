import { BuildTimes } from './build-times';

const builds = (count, sec, ...covers) => Array.from({ length: count }, () => ({ covers, sec }));
const secOf = (history, ...scopes) => Math.round(new BuildTimes(history.flat()).estimate(scopes).sec);

test('on day one a build is guessed to take ten minutes', () => {
  expect(new BuildTimes([]).estimate(['web'])).toEqual({ sec: 600, isGuess: true });
});

test('the first build sets the length, and later ones follow a change of pace', () => {
  expect(secOf([builds(1, 20, '*')], '*')).toBe(20);
  expect(secOf([builds(10, 300, 'web'), builds(100, 30, 'web')], 'web')).toBe(300);
});

test("wide builds do not drag a narrow one's estimate up, nor it theirs down", () => {
  const history = [
    builds(20, 1800, '*'),
    builds(20, 1500, 'web', 'api', 'ui', 'docs'),
    builds(3, 100, 'docs'),
  ];
  expect(secOf(history, 'docs')).toBeLessThan(110);
  expect(secOf(history, '*')).toBe(1800);
  expect(secOf(history, 'web', 'api', 'ui')).toBe(1500);
});

test('scopes that no build has had are a guess, from builds of a like size', () => {
  const times = new BuildTimes([builds(10, 900, 'a', 'b', 'c', 'd'), builds(10, 50, 'e')].flat());
  expect(times.estimate(['new'])).toEqual({ sec: expect.closeTo(50), isGuess: true });
  expect([['*'], ['e']].map((scopes) => times.estimate(scopes).isGuess)).toEqual([true, false]);
});

test('a length from a clock that jumped cannot spoil the estimate', () => {
  expect(secOf([builds(9, 30, 'web'), builds(1, -1e9, 'web')], 'web')).toBeGreaterThan(15);
});

test('the error compares each build with what was known before it', () => {
  expect(new BuildTimes(builds(1, 10, 'web')).medianError()).toBeUndefined();
  expect(new BuildTimes([builds(1, 20, 'web'), builds(1, 10, 'web')].flat()).medianError()).toBeCloseTo(0.5);
});
