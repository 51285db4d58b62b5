import { explain } from './explain';
import { ALL_SCOPES } from './scopes';
import { ScriptedQueue } from './testing/scripted-queue';

const broken = { breaks: 'web' };

test('a pass on top of another batch waits for it, and both go in one push', () => {
  const queue = new ScriptedQueue().submitAll({}, {});
  queue.end('1,2');
  expect(queue.landed).toEqual([]);
  queue.finish(queue.job('1'));
  expect(queue.landing.map(({ id }) => id)).toEqual([1, 2]);
});

test('a failure rejects a batch only once its path has come true', () => {
  const queue = new ScriptedQueue().submitAll({}, broken);
  queue.end('1,2');
  expect(queue.rejected).toEqual([]);
  queue.end('1', '');
  expect([queue.rejected, queue.paths]).toEqual([[], ['2']]);
  queue.end('2');
  expect([queue.landed, queue.rejected]).toEqual([[1], [2]]);
});

const onGreen = () => Object.assign(new ScriptedQueue(), { green: ALL_SCOPES });

test('the second try waits until the change that showed CI to work has landed, since that may be the fix', () => {
  const queue = onGreen().submitAll({}, {});
  queue.finish(queue.job('1'), 'failed');
  queue.finish(queue.job('2'));
  expect(queue.paths).toEqual([]);
  queue.settleLanding();
  expect(queue.job('1').tree.map(({ id }) => id)).toEqual([2, 1]);
});

test('a batch that the remote alone refuses is rejected once another has been pushed', () => {
  const queue = onGreen().submitAll({ isUnwelcome: true });
  queue.drain();
  expect([queue.landed, queue.rejected]).toEqual([[], []]);
  queue.submitAll({ isUnwelcome: true }, {});
  queue.drain();
  expect([queue.landed, queue.rejected]).toEqual([[3], [1, 2]]);
});

test('a remote that refuses every push, lets one through and refuses again gets nobody rejected', () => {
  const queue = onGreen().submitAll({}, {}, {});
  const refuseAll = () => {
    for (let step = 0; step < 60; step++) {
      const job = queue.jobs.find(({ status }) => /running|stopping/.test(status));
      if (!job) queue.settleLanding(true);
      else if (job.status === 'running') queue.finish(job);
      else queue.removeJob(job);
    }
  };
  refuseAll();
  queue.settleLanding();
  refuseAll();
  queue.drain();
  expect([queue.landed, queue.rejected]).toEqual([[1, 2, 3], []]);
});

test('a try gets a spare slot, and gives it back to a batch, which says so', () => {
  const queue = new ScriptedQueue(1);
  queue.submitTry();
  queue.submit();
  expect(queue.tries).toEqual([{ id: 1, jobs: [{ id: 1, status: 'stopping' }] }]);
  expect(explain(queue.snapshot()).get(1).wait).toEqual({ on: 'slot', try: 1 });
  queue.endTry(queue.tries[0]);
  queue.end('1');
  expect([queue.landed, queue.tries[0].jobs[0].status]).toEqual([[1], 'running']);
});

test('a batch that failed on top of a broken one is built again, and lands', () => {
  const queue = new ScriptedQueue().submitAll(broken, {});
  queue.end('1,2');
  queue.drain();
  expect([queue.landed, queue.rejected]).toEqual([[2], [1]]);
});

test('a batch that would not apply is rejected only if what lay beneath it lands', () => {
  const rejectedAfter = (first) => {
    const queue = new ScriptedQueue().submitAll(first, { conflictsWith: 1 });
    queue.end('1,2');
    queue.drain();
    return queue.rejected;
  };
  expect([rejectedAfter({}), rejectedAfter(broken)]).toEqual([[2], [1]]);
});

test('a red target blames nobody, and lets its fix through', () => {
  const queue = new ScriptedQueue();
  const red = queue.push({ scopes: ['*'], breaks: 'web' });
  queue.submit();
  queue.end('1', '');
  expect([queue.rejected, queue.paths]).toEqual([[], []]);

  queue.submit({ fixes: red });
  queue.drain();
  expect([queue.landed, queue.rejected]).toEqual([[2, 1], []]);
});

test('a direct push restarts only the jobs in its scopes', () => {
  const queue = new ScriptedQueue().submitAll({ scopes: ['web'] }, { scopes: ['api'] });
  queue.push({ scopes: ['api'] });
  expect(queue.running.map(({ id, batches }) => [id, batches])).toEqual([
    [1, [1]],
    [3, [2]],
  ]);
});

test('a paused queue jobs and rejects, and lands once it is resumed', () => {
  const queue = new ScriptedQueue().submitAll({ scopes: ['api'] }, { scopes: ['web'], ...broken });
  queue.pause();
  queue.drain();
  expect([queue.landed, queue.rejected]).toEqual([[], [2]]);
  queue.pause(false);
  queue.drain();
  expect(queue.landed).toEqual([1]);
});

test('a failure on top of a batch that waits for a fix in another scope still ends in a verdict', () => {
  const queue = new ScriptedQueue(12).submitAll(
    { scopes: ['*'], ...broken },
    { scopes: ['api'] },
    { scopes: ['web'], priority: 1, ...broken },
  );
  queue.push({ scopes: ['api'], breaks: 'api' });
  queue.drain();
  expect(queue.rejected).toEqual([3]);
});

test('while the remote refuses two batches, a broken one behind them is not built over and over', () => {
  const unwelcome = { scopes: ['a'], isUnwelcome: true };
  const queue = new ScriptedQueue(1, 1).submitAll(unwelcome, unwelcome, { breaks: 'b' });
  queue.drain();
  expect(queue.paths).toEqual([]);
});
