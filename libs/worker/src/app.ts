import type { Config } from '@landq/config';
import type { Tx } from '@landq/database';
import {
  type Bus,
  type Controller,
  type ControllerOptions,
  effectful,
  every,
  type Platform,
  type Stop,
  transactional,
} from '@landq/platform-consume';
import type { Partitioned, Topic } from '@landq/platform-publish';
import type { Registry } from 'prom-client';
import type { QueueContext } from './queue-context';
import type { Settings } from './settings';

export interface Context extends Platform {
  bus: Bus;
  /** The config in force. It is changed in place when another version comes into force. */
  config: Config;
  settings: Settings;
  metrics: Registry;
  /** One for each queue in the config. */
  queueContexts: QueueContext[];
  /** One for each queue that has left the config. */
  retiredContexts: QueueContext[];
  /** It throws a transient fault for an unknown queue, since this replica may not have seen the newest config yet. */
  contextOf(queue: string): QueueContext;

  /** Fires when the worker begins to shut down. */
  stopping: AbortSignal;
  /** Apps that listen put their address here, by app name. */
  addresses: Map<string, string>;
}

/** Something that runs beside the controllers, such as a timer or a server. */
export type Service = (context: Context) => Stop | Promise<Stop>;

export interface App {
  name: string;
  controllers: Controller<Context>[];
  /** They start before the controllers, and stop after them. A change of config starts them again. */
  services?: Service[];
  /** These go on through a change of config, so they must read the config each time that they need it. */
  lastingServices?: Service[];
}

/** A controller whose effects are all in MySQL. */
export const defineController = <Payload extends Partitioned>(
  topic: Topic<Payload>,
  handle: (tx: Tx, payload: Payload, context: Context) => Promise<void>,
  options?: ControllerOptions,
): Controller<Context> => transactional(topic, handle, options);

/** A controller with an outside effect: it records its intent, acts idempotently, then settles. */
export const defineEffect = <Payload extends Partitioned>(
  topic: Topic<Payload>,
  handle: (payload: Payload, context: Context) => Promise<void>,
  options?: ControllerOptions,
): Controller<Context> => effectful(topic, handle, options);

/** A service that has nothing to start, and calls `stop` when the worker shuts down. */
export const onShutdown =
  (stop: Stop): Service =>
  () =>
    stop;

/** A service that does `work` before the controllers start, and again after each change of config. */
export const onStart =
  (work: (context: Context) => void | Promise<void>): Service =>
  async (context) => {
    await work(context);
    return async () => undefined;
  };

/** How often to delete what is kept for `keepMs`. */
export const cleanUpInterval = (keepMs: number): number => Math.min(60_000, keepMs / 2);

const SHORTEST_CLEAN_UP_GAP_MS = 20_000;

/** Cleans up one queue at a time, in turn, so that many queues cost no more than three. */
export const cleanUpTimer =
  (name: string, work: (queueContext: QueueContext, context: Context) => Promise<unknown>): Service =>
  (context) => {
    const { queueContexts, config, log } = context;
    const interval = cleanUpInterval(config.keep.logs);
    const gap = Math.min(interval, Math.max(interval / queueContexts.length, SHORTEST_CLEAN_UP_GAP_MS));
    // A worker that is restarted often must still reach every queue.
    let turn = Math.floor(Date.now() / gap);
    return every(gap, name, log, async () => {
      const queueContext = queueContexts[turn++ % queueContexts.length];
      if (queueContext) await work(queueContext, context);
    });
  };

/** Starts a timer for each queue that `applies` accepts. With one each, a queue's slow remote holds up no other. */
export function timerForQueues<Chosen extends QueueContext>(
  applies: (queueContext: QueueContext) => queueContext is Chosen,
  name: string,
  intervalMs: number | ((queueContext: Chosen) => number),
  work: (queueContext: Chosen, context: Context) => Promise<unknown>,
): Service {
  return (context) => {
    const stops = context.queueContexts.filter(applies).map((queueContext) => {
      const log = context.log.child({ queue: queueContext.queue });
      const interval = typeof intervalMs === 'number' ? intervalMs : intervalMs(queueContext);
      return every(interval, name, log, () => work(queueContext, { ...context, log }));
    });
    return async () => void (await Promise.all(stops.map((stop) => stop())));
  };
}

/** Starts a timer for every queue. */
export const queueTimer = (
  name: string,
  intervalMs: number | ((queueContext: QueueContext) => number),
  work: (queueContext: QueueContext, context: Context) => Promise<unknown>,
): Service =>
  timerForQueues(
    (queueContext): queueContext is QueueContext => queueContext !== undefined,
    name,
    intervalMs,
    work,
  );
