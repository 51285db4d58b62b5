import { jobsRequired, keyOf } from '@landq/planner';
import { SeededRandom, simulate } from '@landq/simulator';
import { replayable, withJobSplit } from './traces';

const SCOPES = ['api', 'docs', 'ui', 'web'];
const RULES = [
  { name: 'lint', reads: 'tree' },
  { name: 'test', reads: 'each-scope' },
  { name: 'e2e', reads: ['web'], shards: 2, needs: ['lint'] },
];

const ended = (n, scopes, jobs, status = 'landed') => ({
  ...{ n, scopes, createdAt: n * 20_000, priority: 0, ending: { status } },
  timing: { waited: { readySec: 0 }, decisiveBuild: { sec: 1, flakeSec: 0 }, jobs },
});

test('a job that never ended takes its mean, and requests that ran under other jobs are left out', () => {
  const [lint, unit] = [keyOf({ name: 'lint' }), keyOf({ name: 'test', scope: 'api' })];
  const requests = [
    ended(
      1,
      ['api'],
      [
        { key: lint, sec: 10 },
        { key: unit, sec: 100, flakeSec: 50 },
      ],
    ),
    ended(2, ['api'], [{ key: lint, sec: 3, failed: true }, { key: unit }], 'rejected'),
    ended(3, ['api'], [{ key: unit, sec: 200 }]),
    ended(4, ['api'], undefined),
  ];
  expect(replayable(requests, RULES)).toMatchObject([
    { change: { jobSec: { [lint]: 10, [unit]: 150 } }, withoutFlakes: { jobSec: { [unit]: 100 } } },
    { change: { jobSec: { [lint]: 3, [unit]: 150 }, breaks: lint } },
  ]);
  expect(replayable(requests).map(({ request }) => request.n)).toEqual([4]);
});

test('only the latest 4,000 jobs are replayed', () => {
  const jobs = jobsRequired(RULES, { scopes: ['web'] }).map((spec) => ({ key: keyOf(spec), sec: 1 }));
  const replayed = replayable(
    Array.from({ length: 1_500 }, (_, n) => ended(n + 1, ['web'], jobs)),
    RULES,
  );
  expect([replayed.length, replayed[0].request.n]).toEqual([1_000, 501]);
});

test.each([
  [1, 1],
  [8, 1],
  [3, 4],
  [16, 4],
])(
  'a busy window keeps its verdicts with %i slots and %i changes in a build',
  (budget, maxChangesPerBuild) => {
    const random = new SeededRandom(budget);
    const below = (limit) => Math.floor(random.uniform() * limit);
    const requests = Array.from({ length: 30 }, (_, n) => {
      const scopes = n % 9 === 0 ? ['*'] : [...new Set([SCOPES[below(4)], SCOPES[below(4)]])].sort();
      const keys = jobsRequired(RULES, { scopes, listed: SCOPES }).map(keyOf);
      const failed = n % 6 === 0 ? keys[below(keys.length)] : undefined;
      // A reused result has a length of 0.
      const jobs = keys.map((key) => ({ key, sec: 30 * below(5), failed: key === failed }));
      return ended(n, scopes, jobs, failed ? 'rejected' : 'landed');
    });
    const trace = replayable(requests, RULES).map(({ change }) => change);
    const verdicts = { landed: 25, rejected: 5, red: 0, blamed: 0 };
    expect(simulate(trace, { budget, maxChangesPerBuild, rules: RULES })).toMatchObject(verdicts);

    const rules = RULES.map((rule) => (rule.name === 'e2e' ? { ...rule, shards: 4 } : rule));
    const split = trace.map((change) => withJobSplit(change, 'e2e'));
    expect(simulate(split, { budget, maxChangesPerBuild, rules })).toMatchObject(verdicts);
  },
);
