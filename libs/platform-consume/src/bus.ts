import { EventEmitter } from 'node:events';
import type { Database } from '@landq/database';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import type { Notification, Published } from '@landq/platform-publish';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import type { Logger } from 'pino';

/** A job points at its ledger row. The first job of a small row also carries a copy, which can save a read. */
export type JobData = Pick<Published, 'queue' | 'seq' | 'copy'>;

const MAX_COPY_LENGTH = 500;

export interface Bus {
  redis: Redis;
  prefix: string;
  /** Hands ledger rows of one topic to BullMQ. It never throws, since the sweep delivers lost rows again. */
  deliver(topic: string, rows: (JobData & { delayMs?: number })[]): Promise<void>;
  /** Calls `listener` with the key of each notification on `channel`. Returns a function that unsubscribes. */
  listen(channel: string, listener: (key: string) => void): () => void;
  close(): Promise<void>;
}

async function connectRedis(url: string, log: Logger): Promise<Redis> {
  if (!/^(rediss?:\/\/|\/)/.test(url)) {
    throw new UserError(
      'bad-setting',
      'LANDQ_REDIS_URL must look like redis://HOST:6379, or be a socket path',
    );
  }
  const redis = new Redis(url, {
    lazyConnect: true,
    maxRetriesPerRequest: null,
    retryStrategy: (tries) => Math.min(tries * 100, 1_000),
  });
  let fault: string | undefined;
  redis.on('ready', () => {
    if (fault) log.info('Redis is back');
    fault = undefined;
  });
  redis.on('error', (error) => (fault = messageOf(error)));
  await redis.connect().catch((error: unknown) => {
    redis.disconnect();
    throw new TransientFault(`Redis is not available: ${fault ?? messageOf(error)}`);
  });
  redis.on('reconnecting', () => {
    if (!fault) log.warn('Redis is away; messages wait in MySQL');
    fault ??= 'the connection closed';
  });
  return redis;
}

/** From now on, the messages and notifications of `db`'s transactions are sent as they commit. */
export async function openBus(db: Database, redisUrl: string, log: Logger): Promise<Bus> {
  const redis = await connectRedis(redisUrl, log);
  const prefix = `landq-${encodeURIComponent(db.name)}`;
  const redisChannel = `${prefix}:notifications`;
  const lost = (error: unknown): void =>
    log.debug({ fault: messageOf(error) }, 'Redis did not take a command');
  const queues = new Map<string, Queue<JobData>>();

  async function deliver(topic: string, rows: (JobData & { delayMs?: number })[]): Promise<void> {
    // Commands would pile up in memory for as long as Redis is away.
    if (redis.status !== 'ready' || rows.length === 0) return;
    let jobs = queues.get(topic);
    if (!jobs) {
      jobs = new Queue<JobData>(topic, { connection: redis, prefix, streams: { events: { maxLen: 100 } } });
      queues.set(topic, jobs.on('error', lost));
    }
    const options = { removeOnComplete: true, removeOnFail: true };
    await jobs
      .addBulk(
        rows.map(({ queue, seq, copy, delayMs }) => ({
          name: topic,
          data: { queue, seq, copy: copy && copy.payload.length <= MAX_COPY_LENGTH ? copy : undefined },
          opts: { ...options, jobId: `m-${seq}`, delay: delayMs },
        })),
      )
      .catch(lost);
  }

  // Rows that commit in one turn of the event loop share a round trip.
  const ready = new Map<string, Published[]>();
  db.committed.on('published', (row: Published) => {
    const waiting = ready.get(row.topic);
    if (waiting) return void waiting.push(row);
    ready.set(row.topic, [row]);
    setImmediate(() => {
      void deliver(row.topic, ready.get(row.topic) ?? []);
      ready.delete(row.topic);
    });
  });

  const listeners = new EventEmitter().setMaxListeners(0);
  const subscriber = redis.duplicate().on('error', lost);
  subscriber.on('message', (_, text) => {
    const { channel, key } = JSON.parse(text) as Notification;
    listeners.emit(channel, key);
  });
  await subscriber.subscribe(redisChannel);
  db.committed.on('notified', (notification: Notification) => {
    if (redis.status === 'ready') redis.publish(redisChannel, JSON.stringify(notification)).catch(lost);
  });

  return {
    redis,
    prefix,
    deliver,
    listen(channel, listener) {
      listeners.on(channel, listener);
      return () => void listeners.off(channel, listener);
    },
    async close() {
      subscriber.disconnect();
      await new Promise(setImmediate);
      if (redis.status === 'ready') await redis.quit().catch(lost);
      redis.disconnect();
    },
  };
}
