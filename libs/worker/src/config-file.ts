import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseConfig, parseIfValid, readConfigText } from '@landq/config';
import type { Database, Sql } from '@landq/database';
import {
  findConfigFile,
  hashOf,
  insertConfig,
  listConfigsAfter,
  lockConfigInForce,
  storeConfigFile,
} from '@landq/storage';
import type { Logger } from 'pino';
import { type ConfigText, replaceConfig } from './config-in-force';
import type { Settings } from './settings';

export function readConfigFile(file: string): ConfigText {
  const text = readConfigText(file);
  return { text, config: parseConfig(text, file) };
}

/** Containers may share a host name and a path, so a worker's disk is known by an ID in its data folder. */
async function idOfFile({ dataDir, configFile }: Settings): Promise<string> {
  const marker = join(dataDir, 'id');
  await writeFile(marker, randomUUID(), { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  return hashOf([await readFile(marker, 'utf8'), resolve(configFile)]);
}

/**
 * Whether the file holds an edit that has not been acted on. It does not if it says what it said when it was last read,
 * or what a version has said since then. For a file that was never read, that is any version.
 */
async function hasNewEdit(db: Sql, id: string, file: string, own: ConfigText): Promise<boolean> {
  const last = await findConfigFile(db, id);
  const known = [...(last ? [last] : []), ...(await listConfigsAfter(db, last?.version ?? 0))];
  return !known.some(({ text }) => isDeepStrictEqual(parseIfValid(text, file), own.config));
}

/** Returns the config that a worker starts with. Its own file replaces the one in force only if someone has edited it. */
export async function configAtStart(
  db: Database,
  settings: Settings,
  own: ConfigText,
  log: Logger,
): Promise<ConfigText> {
  const { configFile } = settings;
  const id = await idOfFile(settings);
  const place = `${resolve(configFile)} on ${hostname()}`;

  const inForce = await db.transaction(async (tx) => {
    async function choose(): Promise<ConfigText & { version: number }> {
      const stored = await lockConfigInForce(tx);
      if (!stored) return { ...own, version: await insertConfig(tx, own.text, place) };
      const config = parseIfValid(stored.text, configFile);
      if (config && (isDeepStrictEqual(config, own.config) || !(await hasNewEdit(tx, id, configFile, own))))
        return { ...stored, config };
      const deed = `started with an edited config, ${place}`;
      return { ...own, version: await replaceConfig(tx, config, own, { actor: 'landq' }, deed) };
    }
    const chosen = await choose();
    await storeConfigFile(tx, { id, text: own.text, version: chosen.version });
    return chosen;
  });

  if (!isDeepStrictEqual(inForce.config, own.config))
    log.warn(
      `${configFile} is out of date, so config version ${inForce.version} stays in force. To put the file in force, run: landq reload --config ${configFile}`,
    );
  return inForce;
}

/** Notes that the worker's file has been edited to say what is now in force, so that editing it back counts as a change. */
export async function noteIfFileAgrees(
  db: Database,
  settings: Settings,
  { config, version }: Pick<ConfigText, 'config'> & { version: number },
): Promise<void> {
  const text = await readFile(settings.configFile, 'utf8').catch(() => '');
  if (isDeepStrictEqual(parseIfValid(text, settings.configFile), config))
    await storeConfigFile(db, { id: await idOfFile(settings), text, version });
}
