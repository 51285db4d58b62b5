import { breachesIn } from './check';
import { runFaults } from './harness';
import { FAULTS, writeScript } from './script';
import { PUSHED_BY_A_BUILD, SECRET } from './witness';

let evidence;
beforeAll(async () => ({ evidence } = await runFaults(writeScript(1, 36, FAULTS.length))), 1_200_000);

test('the six promises hold through one fault of each kind', () => {
  expect(breachesIn(evidence)).toEqual([]);
  expect(evidence.requests).toHaveLength(36);
  // Whether a try's pass still holds at a landing depends on what lands meanwhile, so e2e/jobs tests that.
  expect(evidence.builds.some((build) => build.try)).toBe(true);
  expect(evidence.glimpses.length).toBeGreaterThan(0);
  expect(Math.max(...evidence.runs.map(({ atOnce }) => atOnce))).toBeGreaterThan(0);
});

test.each([
  [1, () => ({ runs: [] })],
  [1, () => ({ runs: evidence.runs.filter(({ content }) => !content.startsWith('left:')) })],
  [1, () => ({ runs: evidence.runs.filter(({ content }) => content.includes(':')) })],
  [1, () => ({ failingCommits: [evidence.target[0].sha] })],
  [2, () => ({ requests: evidence.requests.slice(1) })],
  [3, () => ({ target: [...evidence.target, ...evidence.target] })],
  [4, () => ({ changes: evidence.changes.map((change) => ({ ...change, nature: 'good' })) })],
  [5, () => ({ budget: 0 })],
  [6, () => ({ glimpses: [{ id: 'main/1', waitingOn: null }] })],
])('the checker notices a breach of promise %i', (promise, tamper) => {
  expect(breachesIn({ ...evidence, ...tamper() })).toContainEqual(
    expect.stringMatching(`^promise ${promise}: `),
  );
});

test('the checker notices a red commit that was called green', () => {
  const verdicts = evidence.stovepipe.verdicts.map((verdict) => ({ ...verdict, verdict: 'green' }));
  const stovepipe = { ...evidence.stovepipe, verdicts };
  expect(breachesIn({ ...evidence, stovepipe })).toContainEqual(
    expect.stringMatching(/^stovepipe: \w+ was called green/),
  );
});

test.each([
  [() => ({ leaks: [SECRET] }), /was stored or logged/],
  [() => ({ target: [{ ...evidence.target[0], subject: PUSHED_BY_A_BUILD }] }), /a build pushed/],
])('the checker notices a build that leaks or pushes (%#)', (tamper, breach) => {
  expect(breachesIn({ ...evidence, ...tamper() })).toContainEqual(expect.stringMatching(breach));
});
