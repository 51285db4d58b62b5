import { changedKeys, type Config, parseConfig, parseIfValid, type QueueConfig } from '@landq/config';
import { CHANNELS } from '@landq/contracts';
import type { Database, Tx } from '@landq/database';
import { notify } from '@landq/platform-publish';
import {
  createQueues,
  type Doer,
  insertConfig,
  listConfigsAfter,
  listQueueNames,
  recordAction,
  withQueueLockIn,
} from '@landq/storage';
import { describeChange } from './config-changes';

const KEYS_RECORDED = 20;
/** For a queue that left the config before any version was stored. It only ends what the queue had in flight. */
const UNKNOWN_QUEUE = 'queues: { unknown: { repo: unknown, target: unknown, build: { external: true } } }';

/** A config file's text, and what it says. */
export interface ConfigText {
  text: string;
  config: Config;
}

/**
 * Stores `next` as the version that every worker follows, and returns its number. Each queue that it changes gets an
 * entry in its activity list, where `deed` follows the actor's name.
 */
export async function replaceConfig(
  tx: Tx,
  before: Config | undefined,
  next: ConfigText,
  doer: Doer,
  deed: string,
): Promise<number> {
  const changes = changedKeys(before ?? {}, next.config);
  const queues = Object.keys({ ...before?.queues, ...next.config.queues }).sort();
  await createQueues(tx, queues);
  for (const queue of queues) {
    const own = changes.filter(
      (key) => !key.startsWith('queues.') || `${key}.`.startsWith(`queues.${queue}.`),
    );
    if (own.length === 0) continue;
    const named = own.slice(0, KEYS_RECORDED).map((key) => describeChange(before, next.config, key));
    const more = own.length > named.length ? ` and ${own.length - named.length} more` : '';
    const summary = `${deed}, which changed ${named.join(', ')}${more}`;
    await withQueueLockIn(tx, queue, (locked) => recordAction(locked, 'reload', doer, summary));
  }
  notify(tx, CHANNELS.config, '');
  return insertConfig(tx, next.text, `${doer.actor} ${deed}`);
}

/** The last settings of each queue that has a row in the database but is not in `config`. */
export async function retiredQueues(
  db: Database,
  config: Config,
  file: string,
): Promise<[string, QueueConfig][]> {
  const names = (await listQueueNames(db)).filter((name) => !Object.hasOwn(config.queues, name));
  if (names.length === 0) return [];
  const earlier = (await listConfigsAfter(db, 0)).flatMap(({ text }) =>
    Object.entries(parseIfValid(text, file)?.queues ?? {}),
  );
  const unknown = Object.values(parseConfig(UNKNOWN_QUEUE, file).queues);
  return names.flatMap((name) => {
    const last = earlier.find(([known]) => known === name)?.[1] ?? unknown[0];
    return last ? [[name, last]] : [];
  });
}
