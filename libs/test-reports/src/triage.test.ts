import { isFlaky } from './flakes';
import { triage, triageRerun } from './triage';

const after = (failed, more = {}) =>
  triage({ failed, isUnreliable: (test) => test.startsWith('flaky'), earlier: [], canRerun: true, ...more });

test.each([true, false])('a known flake repeats the build three times, with canRerun %s', (canRerun) => {
  const steps = [0, 1, 2, 3].map((runs) =>
    after(['flaky'], { canRerun, earlier: Array(runs).fill(['flaky']) }),
  );
  expect(steps).toEqual([...Array(3).fill({ next: 'repeat' }), { next: 'fail', tests: ['flaky'] }]);
});

test('any other test is rerun alone, which ends the build or repeats it', () => {
  expect(after(['a', 'flaky'])).toEqual({ next: 'rerun', tests: ['a'] });
  expect(triageRerun(['a'])).toEqual({ next: 'fail', tests: ['a'] });
  expect(triageRerun([])).toEqual({ next: 'repeat' });
});

test('it ends the build if it cannot be rerun, or failed an earlier whole run', () => {
  expect(after(['a', 'flaky'], { canRerun: false })).toEqual({ next: 'fail', tests: ['a'] });
  expect(after(['a', 'b'], { earlier: [['a'], ['flaky']] })).toEqual({ next: 'fail', tests: ['a'] });
});

test('whole runs come to an end, even if another test fails each time', () => {
  expect(after(['d'], { earlier: [['a'], ['b'], ['c']] })).toEqual({ next: 'fail', tests: ['d'] });
});

test('a test recovers sooner the more often it used to flake', () => {
  expect(isFlaky({ runs: 40, flakes: 0, cleanRuns: 0 })).toBe(false);
  expect(isFlaky({ runs: 239, flakes: 10, cleanRuns: 199 })).toBe(true);
  expect(isFlaky({ runs: 240, flakes: 10, cleanRuns: 200 })).toBe(false);
  expect(isFlaky({ runs: 280, flakes: 2, cleanRuns: 200 })).toBe(true);
});
