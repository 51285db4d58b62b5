import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { type Config, parseConfig, type QueueConfig, readConfigText } from '@landq/config';
import type { Database } from '@landq/database';
import { findConfigInForce, hashOf, insertConfig, listConfigs, listQueueNames } from '@landq/storage';
import type { Logger } from 'pino';

/** How many earlier versions are searched for a queue that has left the config. */
const VERSIONS_SEARCHED = 100;
/** For a queue that left the config before any version was stored. It only ends what the queue had in flight. */
const UNKNOWN_QUEUE = 'queues: { unknown: { repo: unknown, target: unknown, build: { external: true } } }';

/** A config file's text, and what it says. */
export interface ConfigFileText {
  text: string;
  config: Config;
}

export function readConfigFile(file: string): ConfigFileText {
  const text = readConfigText(file);
  return { text, config: parseConfig(text, file) };
}

/** Another version of landq may have stored it, so it may not parse. */
function parseIfValid(text: string, file: string): Config | undefined {
  try {
    return parseConfig(text, file);
  } catch {
    return undefined;
  }
}

/** Stores a worker's own file as the newest version, unless the version in force says the same. Returns the text in force. */
export async function putInForce(
  db: Database,
  file: string,
  own: ConfigFileText,
  log: Logger,
): Promise<string> {
  const stored = await findConfigInForce(db);
  if (stored && hashOf(parseIfValid(stored.text, file) ?? null) === hashOf(own.config)) return stored.text;
  await insertConfig(db, own.text, `${resolve(file)} on ${hostname()}`);
  if (stored)
    log.warn(`${file} differs from config version ${stored.version}, and now replaces it on every worker`);
  return own.text;
}

/** The last settings of each queue that has a row in the database but is not in `config`. */
export async function retiredQueues(
  db: Database,
  config: Config,
  file: string,
): Promise<[string, QueueConfig][]> {
  const names = (await listQueueNames(db)).filter((name) => !Object.hasOwn(config.queues, name));
  if (names.length === 0) return [];
  const earlier = (await listConfigs(db, VERSIONS_SEARCHED)).flatMap(({ text }) =>
    Object.entries(parseIfValid(text, file)?.queues ?? {}),
  );
  const unknown = Object.values(parseConfig(UNKNOWN_QUEUE, file).queues);
  return names.flatMap((name) => {
    const last = earlier.find(([known]) => known === name)?.[1] ?? unknown[0];
    return last ? [[name, last]] : [];
  });
}
