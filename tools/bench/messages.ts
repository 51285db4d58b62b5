import { consume, ledgerTables, openBus, transactional } from '@landq/platform-consume';
import { defineTopic, intentId, publish } from '@landq/platform-publish';
import { freshDatabase, type TestDatabase } from '@landq/testing';
// eslint-disable-next-line landq/publish-only -- the baseline is BullMQ without the platform
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { createPool } from 'mysql2/promise';
import { pino } from 'pino';
import { z } from 'zod';
import { median, report, timed } from './measure';

const MESSAGES = 4_000;
const AT_ONCE = 8;
const ROUNDS = 5;

const tick = defineTopic({
  name: 'tick',
  payload: z.object({ queue: z.string(), n: z.number() }),
  intent: ({ queue, n }) => intentId(`${queue}/${n}`),
});

interface Route {
  send(n: number): Promise<unknown>;
  close(): Promise<void>;
}
type Open = (store: TestDatabase, onHandled: () => void) => Promise<Route>;

const throughPlatform: Open = async ({ db, redisUrl }, onHandled) => {
  for (const statement of ledgerTables) await db.run(statement);
  const log = pino({ level: 'silent' });
  const bus = await openBus(db, redisUrl, log);
  const controller = transactional(tick, async (tx) => tx.afterCommit('handled', null), {
    concurrency: AT_ONCE,
  });
  db.committed.on('handled', onHandled);
  const stop = consume(controller, { db, log }, bus, { sweepMs: 2_000 });
  return {
    send: (n) => db.transaction((tx) => publish(tx, tick, { queue: 'main', n })),
    close: () => stop().then(bus.close),
  };
};

/** One transaction with one insert, then one job whose handler does nothing. */
const bare: Open = async ({ db, mysqlUrl, redisUrl }, onHandled) => {
  await db.run('CREATE TABLE bare (n INT PRIMARY KEY, payload TEXT)');
  const pool = createPool({ uri: mysqlUrl });
  const connection = new Redis(redisUrl, { maxRetriesPerRequest: null });
  const queue = new Queue(db.name, { connection });
  const worker = new Worker(db.name, async () => onHandled(), { connection, concurrency: AT_ONCE });
  return {
    async send(n) {
      const sql = await pool.getConnection();
      await sql.query('BEGIN');
      await sql.query('INSERT INTO bare VALUES (?, ?)', [n, JSON.stringify({ queue: 'main', n })]);
      await sql.query('COMMIT');
      sql.release();
      await queue.add('tick', { n }, { removeOnComplete: true });
    },
    async close() {
      await Promise.all([worker.close(), queue.close(), pool.end()]);
      connection.disconnect();
    },
  };
};

async function perSecond(open: Open): Promise<number> {
  const store = await freshDatabase();
  let [sent, handled] = [0, 0];
  let finish = (): void => undefined;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const route = await open(store, () => void (++handled === MESSAGES && finish()));
  const sender = async (): Promise<void> => {
    while (sent < MESSAGES) await route.send(++sent);
  };
  const ms = await timed(() => Promise.all([finished, ...Array.from({ length: AT_ONCE }, sender)]));
  await route.close();
  await store.drop();
  return (MESSAGES * 1000) / ms;
}

export async function benchMessages(): Promise<void> {
  const [own, baseline]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    own.push(await perSecond(throughPlatform));
    baseline.push(await perSecond(bare));
  }
  report('Publish and consume', 'messages a second', median(own), median(baseline), 'at least 0.6');
}
