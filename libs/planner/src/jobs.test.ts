import { JobHistory } from './job-history';
import { keyOf } from './matrix';
import { ALL_SCOPES } from './scopes';
import { ModelQueue } from './testing/model-queue';

const each = { name: 'test', reads: 'each-scope' };
const lint = { name: 'lint', reads: 'tree' };

const queueWith = (budget, rules, listed = ['a', 'b', 'c']) =>
  Object.assign(new ModelQueue(budget), { matrix: { rules, listed }, green: ALL_SCOPES });
/** A job is written as its name, its scope and the batches that it reads, as in `test:a[1,2]`. */
const nameOf = ({ spec: { name, scope }, batches }) => `${name}${scope ? `:${scope}` : ''}[${batches}]`;
const running = (queue) => queue.running.map(nameOf);
const end = (queue, name, result) =>
  queue.finish(
    queue.running.find((job) => nameOf(job) === name),
    result,
  );

test('each job reads only the changes in its scopes', () => {
  const queue = queueWith(8, [lint, each]);
  queue.submit({ scopes: ['a'] });
  queue.submit({ scopes: ['a', 'b'] });
  expect(running(queue)).toEqual(['lint[1]', 'test:a[1]', 'lint[1,2]', 'test:a[1,2]', 'test:b[2]']);
});

test('the first failure restarts only the jobs that held the failed change, and confirming it costs one job at a time', () => {
  const queue = queueWith(8, [each]);
  queue.submit({ scopes: ['a', 'c'], breaks: 'c' });
  queue.submit({ scopes: ['a', 'b'] });
  end(queue, 'test:c[1]');
  expect(running(queue)).toEqual(['test:a[1]', 'test:b[2]', 'test:c[]', 'test:a[2]']);
  queue.drain();
  expect([queue.landed, queue.rejected]).toEqual([[2], [1]]);
  expect(queue.started.map(nameOf).slice(4)).toEqual(['test:c[]', 'test:a[2]', 'test:c[1]']);
});

test('a flake costs only the job that flaked', () => {
  const queue = queueWith(8, [each]);
  queue.submit({ scopes: ['a', 'b'] });
  end(queue, 'test:a[1]', 'failed');
  queue.drain();
  expect([queue.landed, queue.started.map(nameOf)]).toEqual([
    [1],
    ['test:a[1]', 'test:b[1]', 'test:a[]', 'test:a[1]'],
  ]);
});

test('a job that is lost gets a new build at once, which lists the others', () => {
  const queue = queueWith(1, [each]);
  queue.submit({ scopes: ['a', 'b', 'c'] });
  const starts = [];
  queue.audit = ({ start }) => starts.push(...start);
  queue.removeJob(queue.running[0]);
  expect(starts).toMatchObject([{ jobs: [{ covers: ['test  a'], hasSlot: false }], reuses: [2, 3] }]);
});

test('a direct push restarts the jobs that read it', () => {
  const queue = queueWith(8, [lint, each]);
  queue.submit({ scopes: ['a', 'b'] });
  queue.push({ scopes: ['b'] });
  expect(queue.started.map(nameOf).slice(3)).toEqual(['lint[1]', 'test:b[1]']);
  expect(running(queue)).toContain('test:a[1]');
});

test('a change to everything has a job for each scope, or one where they cannot be listed', () => {
  const jobsOf = (listed) => {
    const queue = queueWith(8, [each], listed);
    queue.submit({ scopes: ['*'] });
    queue.submit({ scopes: ['a'], estimateSec: 600 });
    return running(queue).filter((name) => name.endsWith('[1]'));
  };
  expect(jobsOf(['a', 'b'])).toEqual(['test:a[1]', 'test:b[1]']);
  expect(jobsOf(['*'])).toEqual(['test:*[1]']);
});

describe('with learned lengths', () => {
  function queueKnowing(budget, runs) {
    const queue = queueWith(budget, [each]);
    const timed = runs.map(([scope, sec, passed = true]) => ({
      key: keyOf({ name: 'test', scope }),
      sec,
      passed,
    }));
    const snapshot = queue.snapshot.bind(queue);
    return Object.assign(queue, { snapshot: () => ({ ...snapshot(), history: new JobHistory(timed) }) });
  }

  test('the longest job of a build starts first', () => {
    const queue = queueKnowing(1, [
      ['a', 10],
      ['b', 300],
      ['c', 50],
    ]);
    queue.submit({ scopes: ['a', 'b', 'c'] });
    queue.drain();
    const order = queue.started.toSorted((x, y) => x.endedSec - y.endedSec);
    expect(order.map(nameOf)).toEqual(['test:b[1]', 'test:c[1]', 'test:a[1]']);
  });

  test('a short job that often fails starts before it', () => {
    const queue = queueKnowing(1, [
      ['a', 10],
      ['b', 300],
      ...Array(10).fill(['a', 10, false]),
      ...Array(40).fill(['b', 300]),
    ]);
    queue.submit({ scopes: ['a', 'b'] });
    expect(running(queue)).toEqual(['test:a[1]']);
  });

  test('a small change overtakes a wide one, at the cost of the job that they share', () => {
    const queue = queueKnowing(8, [
      ['a', 10],
      ['b', 300],
    ]);
    queue.submit({ scopes: ['a', 'b'] });
    queue.submit({ scopes: ['a'] });
    for (const name of ['test:a[1]', 'test:a[2]', 'test:a[1,2]']) end(queue, name);
    queue.settleLanding();
    expect(queue.landed).toEqual([2]);
    queue.drain();
    expect([queue.landed, queue.started.length]).toEqual([[2, 1], 4]);
  });
});
