import { plan } from './plan';
import { placeOfLatecomer } from './policy/places';
import { ScriptedQueue } from './testing/scripted-queue';

const broken = { breaks: 'web' };
const many = (count, fields = {}) => Array.from({ length: count }, () => fields);

describe('likeliest paths', () => {
  test('batches that conflict are each built on all ahead, and on nothing else', () => {
    expect(new ScriptedQueue(8).submitAll({}, {}, {}).paths).toEqual(['1', '1,2', '1,2,3']);
  });

  test('a batch is built only on those that share a scope with it', () => {
    const queue = new ScriptedQueue().submitAll(
      { scopes: ['web'] },
      { scopes: ['api'] },
      { scopes: ['web'] },
      {},
    );
    expect(queue.paths).toEqual(['1', '2', '1,3', '1,2,3,4']);
  });

  test('a failure moves those behind off the batch that failed, before its verdict', () => {
    const queue = new ScriptedQueue(8).submitAll({}, broken, {});
    queue.nowSec = 590;
    queue.end('1,2');
    expect(queue.paths).toContain('1,3');
    queue.end('1');
    expect(queue.paths).toEqual(['1,3']);
  });

  test('a dependency that is as likely to fail as to pass is hedged', () => {
    expect(new ScriptedQueue().submitAll({ passRate: 0.51 }, {}).paths).toEqual(['1', '1,2', '2']);
  });

  test('a cancelled job holds its slot until it has stopped', () => {
    const queue = new ScriptedQueue(1).submitAll({}, {});
    queue.cancel(1);
    expect(queue.paths).toEqual([]);
    queue.removeJob(queue.jobs[0]);
    expect(queue.paths).toEqual(['2']);
  });
});

describe('overtaking', () => {
  const [slow, short] = [{ estimateSec: 6000 }, { estimateSec: 60 }];

  test('takes one more job for each batch overtaken, and they are not built again', () => {
    const queue = new ScriptedQueue(12).submitAll(slow, slow, slow, short);
    expect(queue.paths.slice(3)).toEqual(['1,2,3,4', '4', '1,4', '1,2,4']);
    queue.end('4', '1,4', '1,2,4');
    expect(queue.landed).toEqual([]);
    queue.end('1,2,3,4');
    expect(queue.landed).toEqual([4]);
    queue.drain();
    expect([queue.landed, queue.started.length]).toEqual([[4, 1, 2, 3], 7]);
  });

  test('does not happen where it would break the batch overtaken', () => {
    const queue = new ScriptedQueue().submitAll(slow, { ...short, clash: { with: 1, scope: 'web' } });
    queue.end('2', '1,2');
    queue.drain();
    expect([queue.landed, queue.rejected]).toEqual([[1], [2]]);
  });

  test('does not pass the batch that it was written on', () => {
    expect(new ScriptedQueue().submitAll(slow, { ...short, requires: [1] }).paths).toEqual(['1', '1,2']);
  });

  const behindFailure = () => {
    const queue = new ScriptedQueue(8).submitAll(
      { scopes: ['api'], ...slow },
      { scopes: ['api', 'web'], ...broken, estimateSec: 5000 },
    );
    queue.end('1,2');
    queue.submit({ scopes: ['web'] });
    return queue;
  };

  test('a failed batch that waits long for its verdict holds nobody up', () => {
    const queue = behindFailure();
    queue.end('3');
    expect(queue.landed).toEqual([3]);
    queue.submit({ scopes: ['web'] });
    queue.end('4');
    queue.drain();
    expect([queue.landed, queue.rejected]).toEqual([[3, 4, 1], [2]]);
  });

  test('a failed batch whose turn is near keeps its place', () => {
    const queue = behindFailure();
    queue.nowSec = 5000;
    queue.end('3');
    expect(queue.landed).toEqual([]);
    queue.drain();
    expect([queue.landed, queue.rejected]).toEqual([[1, 3], [2]]);
  });

  test('a second try is not spoilt by a batch that could overtake it', () => {
    const web = { scopes: ['web'], ...short };
    const queue = new ScriptedQueue(12).submitAll(
      { scopes: ['api', 'web'], breaks: 'api', ...slow },
      web,
      web,
    );
    queue.end('2', '1,2', '1,2,3', '1');
    expect([queue.landed, queue.rejected]).toEqual([[2], []]);
    queue.end('2,3');
    expect(queue.landed).toEqual([2]);
    queue.drain();
    expect([queue.landed, queue.rejected]).toEqual([[2, 3], [1]]);
  });
});

describe('priority', () => {
  const lanes = (...priorities) => priorities.map((priority, index) => ({ priority, scopes: [`s${index}`] }));

  test('orders who gets a free slot, and stops no running job', () => {
    const queue = new ScriptedQueue(1).submitAll(...lanes(0, -1, 0, 5));
    queue.drain();
    expect(queue.landed).toEqual([1, 4, 3, 2]);
  });

  test('overtakes without being shorter', () => {
    const queue = new ScriptedQueue().submitAll({}, { priority: 1 });
    queue.end('2', '1,2');
    expect(queue.landed).toEqual([2]);
  });

  test('goes ahead of all that are not built yet, however long the line', () => {
    const queue = new ScriptedQueue(2).submitAll(
      ...many(200),
      { priority: 1 },
      { priority: 1 },
      { priority: 9 },
    );
    queue.drain();
    expect(queue.landed.slice(0, 7)).toEqual([1, 2, 203, 201, 202, 3, 4]);
    expect(queue.started.length).toBeLessThan(210);
  });

  test('goes ahead even if it brings a job of its own, as from a try', () => {
    const queue = new ScriptedQueue(1).submitAll(...many(3));
    const snapshot = queue.snapshot();
    const [batch, job] = [snapshot.batches[0], snapshot.jobs[0]];
    const batches = [...snapshot.batches, { ...batch, id: 4, priority: 1 }];
    const jobs = [...snapshot.jobs, { ...job, id: 9, batches: [4], status: 'passed', endedSec: 0 }];
    expect(plan({ ...snapshot, batches, jobs }).advance).toEqual([{ batch: 4, place: 1.0625 }]);
  });

  test('stays behind what it was written on', () => {
    const queue = new ScriptedQueue(1).submitAll(...many(20), { priority: 1, requires: [12] });
    queue.drain();
    expect(queue.landed.slice(10, 14)).toEqual([11, 12, 21, 13]);
  });

  test('keeps the order of more high-priority batches than one gap in the line can hold', () => {
    const queue = new ScriptedQueue(1).submitAll(...many(9), ...many(700).map(() => ({ priority: 1 })));
    const line = queue.batches.filter(({ priority }) => priority > 0).map(({ place }) => place);
    expect(line.every((place, index) => place > (line[index - 1] ?? 1) && place < 9)).toBe(true);
  });

  test('starves nobody: under an endless stream of the highest, the lowest still lands', () => {
    const queue = new ScriptedQueue(1).submitAll(...lanes(0, -1000));
    while (!queue.landed.includes(2) && queue.nowSec < 86_400) {
      queue.submit({ priority: 1000, scopes: [`at${queue.nowSec}`] });
      queue.nowSec += 600;
      queue.end(...queue.paths);
    }
    expect(queue.nowSec).toBeLessThan(11 * 3600);
  });
});

test('as many latecomers as a queue can hold keep their order, ahead of the next request', () => {
  const places = [100_000];
  for (let id = 1; id <= 10_000; id++) places.push(placeOfLatecomer(id, places.at(-1)));
  expect(places.every((place, at) => place > (places[at - 1] ?? 0) && place < 100_001)).toBe(true);
  expect(placeOfLatecomer(100_001, places.at(-1))).toBeUndefined();
});

describe('shared builds', () => {
  test('are not used while slots are plenty', () => {
    expect(new ScriptedQueue(8, 8).submitAll({}, {}, {}).paths).toEqual(['1', '1,2', '1,2,3']);
  });

  test.each([3, 8, 11, 16])('find the broken one, number %i of 16, in fewer than 16 jobs', (culprit) => {
    const queue = new ScriptedQueue(2, 8).submitAll(...many(16).with(culprit - 1, broken));
    queue.drain();
    expect([queue.landed.length, queue.rejected]).toEqual([15, [culprit]]);
    expect(queue.started.length).toBeLessThan(16);
  });

  test('never leave a batch waiting for one that waits for it, through another scope', () => {
    const queue = new ScriptedQueue(1, 3);
    queue.pause();
    const lane = (scope, more = {}) => ({ scopes: [scope], estimateSec: 0, ...more });
    queue.submitAll(
      lane('*', { priority: -1 }),
      lane('web', broken),
      lane('*'),
      lane('web', broken),
      lane('api'),
      lane('api'),
    );
    queue.end('1');
    queue.push({ scopes: ['web'] });
    queue.pause(false);
    queue.drain();
    expect([queue.landed.toSorted(), queue.rejected]).toEqual([
      [1, 3, 5, 6],
      [2, 4],
    ]);
  });

  test('never tie lanes together', () => {
    const queue = new ScriptedQueue(1, 8).submitAll(
      ...['a', 'a', 'b', 'a', 'b'].map((scope) => ({ scopes: [scope] })),
    );
    queue.drain();
    expect(queue.started.map(({ batches }) => batches.join())).toEqual(['1', '1,2,4', '3,5']);
  });
});
