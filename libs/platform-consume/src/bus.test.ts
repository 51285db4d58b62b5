import { EntityFault, TransientFault } from '@landq/faults';
import { defineTopic, intentId, notify, publish } from '@landq/platform-publish';
import { freshDatabase, waitFor } from '@landq/testing';
import { pino } from 'pino';
import { z } from 'zod';
import { findDeadLetter } from './dead-letters';
import {
  backoffMs,
  consume,
  currentFault,
  deleteEndedMessages,
  effectful,
  deadLetterClosing,
  ledgerTables,
  listMessages,
  openBus,
  redrive,
  transactional,
} from './index';

const news = defineTopic({
  name: 'news',
  payload: z.object({ queue: z.string(), cause: z.string(), detail: z.string().optional() }),
  intent: ({ queue, cause }) => intentId(`${queue}/batch/1`, cause),
});
const log = pino({ level: 'silent' });
let store, db, bus, stops, seen;

beforeEach(async () => {
  store = await freshDatabase();
  db = store.db;
  for (const statement of [...ledgerTables, deadLetterClosing]) await db.run(statement);
  bus = await openBus(db, store.redisUrl, log);
  stops = [];
  seen = [];
});

afterEach(async () => {
  for (const stop of stops) await stop();
  await bus.close();
  await store.drop();
});

const send = (cause, more = {}) =>
  db.transaction((tx) => publish(tx, news, { queue: 'main', cause, ...more }));
const start = (controller, sweepMs = 0) => stops.push(consume(controller, { db, log }, bus, { sweepMs }));
const record = async ({ cause }) => void seen.push(cause);
const ledger = async () => (await listMessages(db, 'main', 1e9, 500)).filter(({ topic }) => topic === 'news');
const settled = () =>
  waitFor('the ledger to settle', async () => (await ledger()).every(({ endedAt }) => endedAt));

async function deliverAgain(seq, cause) {
  const job = `${bus.prefix}:news:m-${seq}`;
  const ended = () => waitFor('the job to end', async () => !(await bus.redis.exists(job)));
  await ended();
  const copy = { id: `main/batch/1/${cause}`, payload: JSON.stringify({ queue: 'main', cause }) };
  await bus.deliver('news', [{ queue: 'main', seq, copy }]);
  await ended();
}

describe('publishing', () => {
  test('a consumed message still deduplicates its own ID, and a new cause gets through', async () => {
    start(effectful(news, record));
    expect(await send('created')).toBe('published');
    await settled();

    expect(await send('created')).toBe('duplicate');
    expect(await send('merged')).toBe('published');
    await settled();
    expect(seen).toEqual(['created', 'merged']);
  });

  test('one ID with two payloads is an error', async () => {
    await send('created', { detail: 'one' });
    await expect(send('created', { detail: 'two' })).rejects.toThrow('with another payload');
  });

  test('IDs that differ only in case or partition are different', async () => {
    const answers = [await send('a'), await send('A'), await send('a', { queue: 'other' })];
    expect(answers).toEqual(['published', 'published', 'published']);
  });

  test('of concurrent publishers of one ID, one wins', async () => {
    const answers = await Promise.all(Array.from({ length: 8 }, () => send('created')));
    expect(answers.filter((answer) => answer === 'published')).toHaveLength(1);
  });

  test('a transaction that rolls back publishes and notifies nothing', async () => {
    start(effectful(news, record));
    const keys = [];
    bus.listen('channel', (key) => keys.push(key));
    const failing = db.transaction(async (tx) => {
      await publish(tx, news, { queue: 'main', cause: 'undone' });
      notify(tx, 'channel', 'undone');
      throw new Error('no');
    });
    await expect(failing).rejects.toThrow('no');

    await send('kept');
    await db.transaction(async (tx) => notify(tx, 'channel', 'kept'));
    await waitFor('both', () => seen.length > 0 && keys.length > 0);
    expect([seen, keys]).toEqual([['kept'], ['kept']]);
  });
});

describe('delivery', () => {
  test('the sweep delivers what Redis has lost', async () => {
    await send('created');
    const jobKey = `${bus.prefix}:news:m-${(await ledger())[0].seq}`;
    await waitFor('the job to reach Redis', () => bus.redis.exists(jobKey));
    await bus.redis.del(await bus.redis.keys(`${bus.prefix}:*`));

    start(effectful(news, record), 20);
    await settled();
    expect(seen).toEqual(['created']);
  });

  test('a transactional handler takes effect once, however often it is delivered or fails', async () => {
    await db.run('CREATE TABLE effects (cause TEXT)');
    let failed = false;
    const controller = transactional(news, async (tx, { cause }) => {
      await tx.run('INSERT INTO effects VALUES (?)', [cause]);
      if (failed) return;
      failed = true;
      throw new Error('after its write');
    });
    start(controller);
    await send('created');
    await settled();

    const [{ seq }] = await ledger();
    await deliverAgain(seq, 'created');
    expect(await db.rows('SELECT cause FROM effects')).toEqual([{ cause: 'created' }]);
  });

  test('a job left in Redis from before a restore cannot consume the row that now has its number', async () => {
    db.committed.removeAllListeners('published');
    await send('after');
    start(transactional(news, (_, payload) => record(payload)));

    await deliverAgain((await ledger())[0].seq, 'before');
    expect([seen, await ledger()]).toMatchObject([[], [{ state: 'pending' }]]);
  });

  test('a collapsing controller answers a backlog in one run, and runs again for what came meanwhile', async () => {
    for (const cause of ['a', 'b', 'c']) await send(cause);
    const handle = async (payload) => {
      await record(payload);
      if (seen.length === 1) await send('late');
    };
    start(effectful(news, handle, { collapse: true }));
    await waitFor('the late message', () => seen.includes('late'));
    await settled();
    expect(seen).toEqual(['a', 'late']);
  });

  test('a transient fault is shown and retried for as long as it lasts', async () => {
    let down = true;
    start(
      effectful(news, async () => {
        if (down) throw new TransientFault('the remote is down');
      }),
    );
    await send('created');
    await waitFor('more attempts than a lasting fault gets', async () => (await ledger())[0].attempts > 3);
    expect(await currentFault(db, 'main', ['news'])).toBe('the remote is down');

    down = false;
    await settled();
    expect(await ledger()).toMatchObject([{ state: 'consumed', failures: 0 }]);
  });

  test('retries back off, to less than 10 s apart', () => {
    expect([1, 2, 3, 10, 5_000].map(backoffMs)).toEqual([100, 200, 400, 9_000, 9_000]);
  });

  test('a lasting fault makes a dead letter that names its entity, and can be redriven', async () => {
    let broken = true;
    start(
      effectful(news, async (payload) => {
        if (broken) throw new EntityFault('main/batch/1', new Error('a bug'));
        await record(payload);
      }),
    );
    await send('created');
    await settled();
    const letter = await findDeadLetter(db, 'main', 1);
    expect(letter).toMatchObject({ id: 'main/batch/1/created', error: 'a bug', entity: 'main/batch/1' });
    expect((await listMessages(db, 'main', 1e9, 1))[0]).toMatchObject({
      topic: 'dlq',
      id: 'main/dead-letter/1',
    });

    broken = false;
    await db.transaction((tx) => redrive(tx, letter));
    await settled();
    expect(seen).toEqual(['created']);
  });
});

test('clean-up frees old IDs while the partition is busy, and never touches a pending row', async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  start(effectful(news, async ({ cause }) => (cause === 'held' ? held : undefined)));
  await send('held');
  await send('old');
  await waitFor('old to be consumed', async () => (await ledger())[0].state === 'consumed');

  const traffic = Promise.all(Array.from({ length: 30 }, (_, n) => send(`busy-${n}`)));
  await deleteEndedMessages(db, Date.now() + 1);
  await traffic;

  expect([await send('old'), await send('held')]).toEqual(['published', 'duplicate']);
  release();
});
