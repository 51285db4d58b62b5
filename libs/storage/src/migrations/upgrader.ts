import { type Config, parseIfValid } from '@landq/config';
import type { Sql } from '@landq/database';

/** The worker that migrates. Old releases stored less, and some of what they left out is in its config or on its disk. */
export interface Upgrader {
  config: Config;
  configFile: string;
  dataDir: string;
  agentClonesDir: string;
}

/** The config that the old release last ran with. If it stored none, that is the worker's file. */
export async function lastConfig(sql: Sql, { config, configFile }: Upgrader): Promise<Config> {
  const [stored] = await sql.rows<{ text: string }>('SELECT text FROM configs ORDER BY version DESC LIMIT 1');
  return (stored && parseIfValid(stored.text, configFile)) ?? config;
}
