import type { Database } from '@landq/database';
import { isTransient, messageOf } from '@landq/faults';
import { DelayedError, type Job, Worker } from 'bullmq';
import type { Bus, JobData } from './bus';
import type { Controller, Platform } from './controller';
import { recordFailure } from './failures';
import {
  findPendingMessage,
  listOverdueMessages,
  listTopicsWithPendingMessages,
  markConsumed,
  pendingSeqs,
} from './ledger';
import { sharedRead } from './shared-read';
import { every, type Stop } from './timer';

export interface ConsumerOptions {
  /** 0 turns the sweep off. */
  sweepMs: number;
  /** How many queues share the topic. Each gets the controller's `concurrency`. Default: one. */
  countQueues?(): number;
  observe?(topic: string, outcome: 'consumed' | 'failed', seconds: number): void;
}

const STALL_CHECK_MS = 1_000;
const WORKER_SETTINGS = {
  // A killed worker's job runs again within about 6 s. MySQL counts attempts, so stalls never use them up.
  lockDuration: 4_000,
  // BullMQ skips a check that comes sooner than this after the last.
  stalledInterval: STALL_CHECK_MS / 2,
  // Its own timer would run a Redis script every second for each idle topic, so `consume` checks only the busy ones.
  skipStalledCheck: true,
  maxStalledCount: 1_000_000,
};
const DEFAULT_CONCURRENCY = 8;
const RETRY_WITHOUT_LEDGER_MS = 1_000;
const RETRY_WHEN_BUSY_MS = 250;

const pendingTopicReads = new WeakMap<Database, () => Promise<string[]>>();

/** One read serves all topics. A message that is overdue now was pending half a sweep ago. */
function busyTopics(db: Database, sweepMs: number): Promise<string[]> {
  const maxAgeMs = Math.min(sweepMs || Infinity, STALL_CHECK_MS) / 2;
  const read = pendingTopicReads.get(db) ?? sharedRead(maxAgeMs, () => listTopicsWithPendingMessages(db));
  pendingTopicReads.set(db, read);
  return read();
}

/** Delivers one topic to its controller, and sweeps up the rows whose jobs Redis has lost. */
export function consume<Context extends Platform>(
  controller: Controller<Context>,
  context: Context,
  bus: Bus,
  { sweepMs, countQueues, observe }: ConsumerOptions,
): Stop {
  const { db } = context;
  const topic = controller.topic.name;
  const log = context.log.child({ topic });

  /** Handles the first of `seqs`. Returns how long to wait before a retry, or null if none is needed. */
  async function attempt(queue: string, seqs: number[], copy?: JobData['copy']): Promise<number | null> {
    const [seq] = seqs;
    if (seq === undefined) return null;
    const message = copy ?? (await findPendingMessage(db, queue, seq));
    if (!message) return null;

    const began = performance.now();
    let messageLog = log.child({ queue, intentId: message.id });
    try {
      const payload = controller.topic.payload.parse(JSON.parse(message.payload));
      if ('request' in payload)
        messageLog = messageLog.child({ request: `${queue}/${String(payload.request)}` });
      const expected = seqs.length === 1 ? message : undefined;
      await controller.consume(payload, (sql) => markConsumed(sql, seqs, expected), {
        ...context,
        log: messageLog,
      });
      observe?.(topic, 'consumed', (performance.now() - began) / 1000);
      messageLog.debug({ messages: seqs.length }, 'consumed');
      return null;
    } catch (error) {
      observe?.(topic, 'failed', (performance.now() - began) / 1000);
      if (isTransient(error)) messageLog.warn({ fault: messageOf(error) }, 'held by a transient fault');
      else messageLog.error({ err: error }, 'the controller failed');
      return recordFailure(db, seq, error);
    }
  }

  // A collapsing controller handles one job of a queue at a time. A later job only asks for another pass and returns,
  // which frees its slot for other queues.
  const runAgain = new Map<string, boolean>();
  async function attemptAll(queue: string): Promise<number | null> {
    const running = runAgain.has(queue);
    runAgain.set(queue, true);
    if (running) return null;
    try {
      while (runAgain.get(queue)) {
        runAgain.set(queue, false);
        const retryMs = await attempt(queue, await pendingSeqs(db, topic, queue));
        if (retryMs !== null) return retryMs;
      }
      return null;
    } finally {
      runAgain.delete(queue);
    }
  }

  // A controller with outside effects may wait long for one queue's remote, so each queue has slots of its own.
  const slotsPerQueue = controller.concurrency ?? DEFAULT_CONCURRENCY;
  const allSlots = (): number => slotsPerQueue * (controller.marksFirst ? 1 : (countQueues?.() ?? 1));
  const slotsInUse = new Map<string, number>();
  async function inSlotOf(queue: string, work: () => Promise<number | null>): Promise<number | null> {
    const count = (step: number): unknown => slotsInUse.set(queue, (slotsInUse.get(queue) ?? 0) + step);
    if ((slotsInUse.get(queue) ?? 0) >= slotsPerQueue) return RETRY_WHEN_BUSY_MS;
    count(1);
    return work().finally(() => count(-1));
  }

  const active = new Set<Promise<unknown>>();
  async function processJob(job: Job<JobData>, token?: string): Promise<void> {
    const { queue, seq } = job.data;
    const copy = controller.marksFirst ? job.data.copy : undefined;
    worker.concurrency = allSlots();
    const work = inSlotOf(queue, () =>
      controller.collapse ? attemptAll(queue) : attempt(queue, [seq], copy),
    ).catch((error: unknown) => {
      log.debug({ queue, fault: messageOf(error) }, 'the ledger is out of reach');
      return RETRY_WITHOUT_LEDGER_MS;
    });
    active.add(work);
    const retryMs = await work;
    active.delete(work);
    if (retryMs === null) return;
    await job.moveToDelayed(Date.now() + retryMs, token);
    throw new DelayedError();
  }

  const reportFault = (error: unknown): void =>
    log.debug({ fault: messageOf(error) }, 'BullMQ reported a fault');
  const worker: Worker<JobData> = new Worker<JobData>(topic, processJob, {
    ...WORKER_SETTINGS,
    connection: bus.redis,
    prefix: bus.prefix,
    concurrency: allSlots(),
    runRetryDelay: 500,
  }).on('error', reportFault);

  async function sweep(): Promise<void> {
    if (!(await busyTopics(db, sweepMs)).includes(topic)) return;
    const rows = await listOverdueMessages(db, topic, Date.now() - sweepMs);
    const onePerQueue = new Map(rows.toReversed().map((row) => [row.queue, row]));
    await bus.deliver(topic, controller.collapse ? [...onePerQueue.values()] : rows);
  }
  const stopSweep = sweepMs > 0 ? every(sweepMs, 'the sweep', log, sweep) : undefined;

  const stopStallChecks = every(STALL_CHECK_MS, 'looking for stalled jobs', log, async () => {
    // It is not awaited, since a Redis that hangs would hold up a shutdown.
    if (bus.redis.status === 'ready' && (await busyTopics(db, sweepMs)).includes(topic))
      void worker.getBackend().moveStalledJobsToWait().catch(reportFault);
  });

  return async () => {
    await Promise.all([stopSweep?.(), stopStallChecks()]);
    // A graceful close would wait for Redis to come back, so without Redis only the controllers are awaited.
    await worker.close(bus.redis.status !== 'ready');
    await Promise.all(active);
  };
}
