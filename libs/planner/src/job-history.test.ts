import { JobHistory } from './job-history';
import { keyOf } from './matrix';

const keyIn = (scope, name = 'test') => keyOf({ name, scope });
const runs = (scope, count, sec, passed = true) => Array(count).fill({ key: keyIn(scope), sec, passed });

test("a job's length follows its last ten passes, and no failure", () => {
  const history = new JobHistory([
    ...runs('web', 3, 1, false),
    ...runs('web', 10, 40),
    ...runs('web', 50, 900),
  ]);
  expect(history.estimate(keyIn('web'))).toMatchObject({ sec: expect.closeTo(40), isGuess: false });
});

test('a new scope is guessed from the same job in others, and a new job from nothing', () => {
  const history = new JobHistory([...runs('web', 1, 10), ...runs('api', 1, 1000)]);
  expect(history.estimate(keyIn('docs'))).toMatchObject({ sec: expect.closeTo(100), isGuess: true });
  expect(history.estimate(keyIn('web', 'lint'))).toEqual({ sec: 600, failRate: 0, isGuess: true });
});

test("a scope's failure rate is drawn towards that of the job as a whole", () => {
  const history = new JobHistory([
    ...runs('web', 10, 1, false),
    ...runs('web', 10, 1),
    ...runs('api', 80, 1),
  ]);
  expect([history.estimate(keyIn('web')).failRate, history.estimate(keyIn('api')).failRate]).toEqual([
    0.3, 0.02,
  ]);
});
