import { explain } from './explain';
import { ScriptedQueue } from './testing/scripted-queue';

const outlooks = (queue) => [...explain(queue.snapshot()).values()];
const waits = (queue) => outlooks(queue).map(({ wait }) => wait);

test('a batch waits on its job, or on a slot and then the jobs ahead of it', () => {
  const queue = new ScriptedQueue(1).submitAll({}, {}, {});
  queue.nowSec = 100;
  expect(outlooks(queue)).toEqual([
    { wait: { on: 'job', job: 1 }, landsInSec: 500 },
    { wait: { on: 'slot' }, landsInSec: 1100 },
    { wait: { on: 'slot' }, landsInSec: 1700 },
  ]);
});

test('a built batch names the dependency that it waits on, and a scope that they share', () => {
  const queue = new ScriptedQueue().submitAll(
    { scopes: ['api', 'web'] },
    { scopes: ['web'] },
    { scopes: ['api'], breaks: 'api' },
  );
  queue.end('1,2', '1,3');
  expect(waits(queue).slice(1)).toEqual([
    { on: 'dependency', batch: 1, scope: 'web', own: 'passed' },
    { on: 'dependency', batch: 1, scope: 'api', own: 'failed' },
  ]);
});

test('a ready batch waits on the open landing, or with no expected time on a person', () => {
  const queue = new ScriptedQueue().submitAll({}, {});
  queue.finish(queue.job('1'));
  queue.finish(queue.job('1,2'));
  expect(waits(queue)).toEqual([{ on: 'landing' }, { on: 'runway' }]);
  queue.pause();
  expect(outlooks(queue)).toEqual([{ wait: { on: 'landing' }, landsInSec: 0 }, { wait: { on: 'resume' } }]);
});

test('a failure on a target that is not known to be green waits for its check, and then for a fix', () => {
  const queue = new ScriptedQueue();
  queue.push({ scopes: ['*'], breaks: 'web' });
  queue.submit();
  queue.end('1');
  expect(waits(queue)).toEqual([{ on: 'target-check' }]);
  queue.end('');
  expect(outlooks(queue)).toEqual([{ wait: { on: 'red-target', job: 2 } }]);
});

test('the far end of a long line has a time too', () => {
  const queue = new ScriptedQueue(2).submitAll(...Array.from({ length: 40 }, () => ({})));
  expect(outlooks(queue).at(-1)).toEqual({
    wait: { on: 'dependency', batch: 39, scope: '*', own: 'unbuilt' },
    landsInSec: 40 * 300 + 300,
  });
});
