import type { Database, Sql, Tx } from '@landq/database';
import type { Partitioned, Topic } from '@landq/platform-publish';
import type { Logger } from 'pino';

export interface Platform {
  db: Database;
  log: Logger;
}

export interface ControllerOptions {
  /**
   * For a controller that works from a queue's whole stored state and not from the payload: one call handles
   * every message that was waiting when it began.
   */
  collapse?: boolean;
  concurrency?: number;
}

export interface Controller<Context extends Platform> extends ControllerOptions {
  topic: Topic<Partitioned>;
  /** It marks the message before it acts and skips one that is not pending, so the row need not be read first. */
  marksFirst: boolean;
  consume(payload: Partitioned, mark: (sql: Sql) => Promise<boolean>, context: Context): Promise<void>;
}

/** For a handler whose effects are all in MySQL: they commit together with the consumed mark, exactly once. */
export function transactional<Payload extends Partitioned, Context extends Platform>(
  topic: Topic<Payload>,
  handle: (tx: Tx, payload: Payload, context: Context) => Promise<void>,
  options: ControllerOptions = {},
): Controller<Context> {
  return {
    ...options,
    topic,
    marksFirst: true,
    consume: (payload, mark, context) =>
      context.db.transaction(async (tx) => {
        if (await mark(tx)) await handle(tx, payload as Payload, context);
      }),
  };
}

/** For a handler with an outside effect. It may run again, or twice at once, so it must act idempotently. */
export function effectful<Payload extends Partitioned, Context extends Platform>(
  topic: Topic<Payload>,
  handle: (payload: Payload, context: Context) => Promise<void>,
  options: ControllerOptions = {},
): Controller<Context> {
  return {
    ...options,
    topic,
    marksFirst: false,
    async consume(payload, mark, context) {
      await handle(payload as Payload, context);
      await mark(context.db);
    },
  };
}
