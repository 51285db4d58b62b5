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
import type { Repository } from './repository';
import type { Settings } from './settings';

export interface Context extends Platform {
  bus: Bus;
  config: Config;
  settings: Settings;
  metrics: Registry;
  /** One for each queue in the config. */
  repositories: Repository[];
  /** A queue that is missing from this replica's config is a transient fault, since another may have it. */
  repository(queue: string): Repository;
  /** This process's own folder, removed when it ends. */
  scratchDir: string;
  /** Apps that listen put their address here, by app name. */
  addresses: Map<string, string>;
}

/** Something that runs beside the controllers, such as a timer or a server. */
export type Service = (context: Context) => Stop | Promise<Stop>;

export interface App {
  name: string;
  controllers: Controller<Context>[];
  /** They start before the controllers, and stop after them. */
  services?: Service[];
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

/** A timer for each queue, so that one queue's slow remote holds up no other. */
export function queueTimer(
  name: string,
  intervalMs: number | ((repository: Repository) => number),
  work: (repository: Repository, context: Context) => Promise<unknown>,
): Service {
  return (context) => {
    const stops = context.repositories.map((repository) => {
      const log = context.log.child({ queue: repository.queue });
      const interval = typeof intervalMs === 'number' ? intervalMs : intervalMs(repository);
      return every(interval, name, log, () => work(repository, { ...context, log }));
    });
    return async () => void (await Promise.all(stops.map((stop) => stop())));
  };
}
