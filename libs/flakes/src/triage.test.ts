import { completenessOf } from './completeness';
import { isFlaky } from './history';
import { triage } from './triage';

const run = (failed, more = {}) => ({
  failed: new Map(Object.entries(failed)),
  completeness: 'whole',
  earlierRuns: 0,
  failedBefore: new Set(),
  canRerun: true,
  ...more,
});
const after = (failedRun, ...reruns) =>
  triage(
    failedRun,
    reruns.map((passed) => new Set(passed)),
  );

test('a flaky test gets three reruns, and any pass will do', () => {
  const flaky = run({ a: 'flaky' });
  expect(after(flaky, [], [])).toEqual({ next: 'rerun', tests: ['a'] });
  expect(after(flaky, [], [], ['a'])).toEqual({ next: 'pass' });
  expect(after(flaky, [], [], [])).toEqual({ next: 'fail', tests: ['a'] });
});

test('any other test gets one rerun, and then has to pass a whole run', () => {
  const mixed = run({ a: 'steady', b: 'flaky' });
  expect(after(mixed)).toEqual({ next: 'rerun', tests: ['a', 'b'] });
  expect(after(mixed, ['b'])).toEqual({ next: 'fail', tests: ['a'] });
  expect(after(mixed, ['a'])).toEqual({ next: 'rerun', tests: ['b'] });
  expect(after(mixed, ['a'], ['b'])).toEqual({ next: 'build-again' });
  expect(after({ ...mixed, earlierRuns: 1, failedBefore: new Set('a') })).toEqual({
    next: 'fail',
    tests: ['a'],
  });
});

test('whole runs come to an end, even if another test fails each time', () => {
  expect(after(run({ c: 'steady' }, { earlierRuns: 2 }), ['c'])).toEqual({ next: 'fail', tests: ['c'] });
});

test.each(['unknown', 'cut-short'])(
  'a rerun cannot stand in for a run whose completeness is %s',
  (completeness) => {
    expect(after(run({ a: 'flaky' }, { completeness }), ['a'])).toEqual({ next: 'build-again' });
  },
);

test('with no way to rerun, only a flaky test earns another build', () => {
  expect(after(run({ a: 'flaky' }, { canRerun: false }))).toEqual({ next: 'build-again' });
  expect(after(run({ a: 'steady' }, { canRerun: false }))).toEqual({ next: 'fail', tests: ['a'] });
});

test('a quarantined test is not rerun or blamed, unless it stopped the run', () => {
  expect(after(run({ a: 'quarantined' }))).toEqual({ next: 'pass' });
  expect(after(run({ a: 'quarantined', b: 'steady' }), [])).toEqual({ next: 'fail', tests: ['b'] });
  expect(after(run({ a: 'quarantined' }, { completeness: 'cut-short' }))).toEqual({
    next: 'fail',
    tests: ['a'],
  });
});

test('new tests do not hide missing ones', () => {
  const pass = { buckets: [2, 2], files: 2, endsInFailure: false };
  expect(completenessOf({ ...pass, buckets: [2, 3] }, [pass])).toBe('whole');
  expect(completenessOf({ ...pass, buckets: [1, 9] }, [pass])).toBe('unknown');
  expect(completenessOf({ ...pass, buckets: [1, 9], files: 1 }, [pass])).toBe('cut-short');
  expect(completenessOf({ ...pass, buckets: [1, 2], endsInFailure: true }, [pass])).toBe('cut-short');
  expect(completenessOf(pass, [])).toBe('unknown');
});

test('a test recovers sooner the more often it used to flake', () => {
  expect(isFlaky({ runs: 40, flakes: 0, cleanRuns: 0 })).toBe(false);
  expect(isFlaky({ runs: 239, flakes: 10, cleanRuns: 199 })).toBe(true);
  expect(isFlaky({ runs: 240, flakes: 10, cleanRuns: 200 })).toBe(false);
  expect(isFlaky({ runs: 280, flakes: 2, cleanRuns: 200 })).toBe(true);
});
