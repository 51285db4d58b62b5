import { plan } from './plan';
import { ALL_SCOPES, NO_SCOPES } from './scopes';

const batch = (id) => ({
  id,
  scopes: ['*'],
  priority: 0,
  arrivedSec: 0,
  estimateSec: 60,
  passRate: 0.95,
  requires: [],
  landing: false,
  alone: false,
});
const job = (id, batches, status, more = {}) => ({
  id,
  batches,
  vouches: Math.min(1, batches.length),
  covers: ['*'],
  baseVersion: 1,
  status,
  standing: 'open',
  startedSec: id,
  endedSec: status === 'running' ? Infinity : id + 0.5,
  ...more,
});
const failure = (id, batches, more) => job(id, batches, 'failed', more);

function decide(ids, jobs, green = ALL_SCOPES) {
  const { reject, start, cancel } = plan({
    nowSec: 20,
    budget: 4,
    maxChangesPerBuild: 1,
    paused: false,
    target: { version: 1, moves: [], green },
    batches: ids.map(batch),
    jobs,
  });
  return {
    reject: reject.map(({ batch }) => batch),
    checks: start.filter(({ batches }) => batches.length === 0).length,
    cancel,
  };
}

test("yesterday's green target rejects nobody, and a lone failure gets a target check", () => {
  expect(decide([1], [failure(1, [1])])).toEqual({ reject: [], checks: 1, cancel: [] });
  const checked = [failure(1, [1], { standing: 'accused' }), job(2, [], 'passed')];
  expect(decide([1], checked)).toEqual({ reject: [], checks: 0, cancel: [] });
  const again = failure(3, [1], { standing: 'second-try' });
  expect(decide([1], [...checked, again])).toEqual({ reject: [1], checks: 0, cancel: [] });
});

test('a pass that was reused, or had no secrets, does not stand in for the check', () => {
  const pass = job(2, [2], 'passed', { saysNothingOfCi: true });
  expect(decide([1, 2], [failure(1, [1]), pass]).checks).toBe(1);
});

test('a job that would run anyway stands in for the check', () => {
  expect(decide([1, 2], [failure(1, [1])])).toMatchObject({ reject: [], checks: 0 });
  expect(decide([1, 2], [failure(1, [1]), job(2, [2], 'running')])).toMatchObject({
    reject: [],
    checks: 0,
  });
});

test('it does not if it began before the failure, if two others failed too, or if the target may be red', () => {
  expect(decide([1, 2], [job(1, [2], 'running'), failure(2, [1])]).checks).toBe(1);
  expect(decide([1, 2, 3, 4], [failure(1, [1]), failure(2, [2]), failure(3, [3])]).checks).toBe(1);
  expect(decide([1, 2], [failure(1, [1])], NO_SCOPES).checks).toBe(1);
});

test('a red target is checked again when that is due, once, and the check is left to run', () => {
  const red = (isDue) => [failure(1, [1]), failure(2, [], { endedSec: isDue ? 5 : 6 })];
  expect(decide([1], red(false), NO_SCOPES)).toEqual({ reject: [], checks: 0, cancel: [] });
  expect(decide([1], red(true), NO_SCOPES)).toEqual({ reject: [], checks: 1, cancel: [] });
  expect(decide([1], [...red(true), job(3, [], 'running')], NO_SCOPES)).toEqual({
    reject: [],
    checks: 0,
    cancel: [],
  });
});
