import { fingerprintOf, settingsOf } from '@landq/config';
import { createTable, type Migration } from '@landq/database';
import { hashOf } from '../hash';
import { lastConfig, type Upgrader } from './upgrader';

const OLD_ORDER =
  'command checks external timeout startTimeout retries setup submodules lfs sandbox reports rerun promote onRed buildBudget pollInterval';

const inOldOrder = (ci: Record<string, unknown>): object =>
  Object.fromEntries(OLD_ORDER.split(' ').map((key) => [key, ci[key]]));

/** Records each worker's file, and gives stored results the hash of their settings that ignores the order of keys. */
export const configFiles: Migration<Upgrader> = {
  version: 17,
  name: 'config-files',
  statements: [
    createTable('config_files', 'id CHAR(40) PRIMARY KEY, text MEDIUMTEXT NOT NULL, version INT NOT NULL'),
  ],
  async convert(sql, upgrader) {
    const queues = await sql.rows<{ name: string }>('SELECT name FROM queues');
    const configs = queues.length > 0 ? (await lastConfig(sql, upgrader)).queues : {};
    for (const [queue, config] of Object.entries(configs)) {
      const { build, scopes, verify } = config;
      const hashes = [settingsOf(config), queue, hashOf([inOldOrder(build), scopes])];
      await sql.run('UPDATE queues SET settings = ? WHERE name = ? AND settings = ?', hashes);
      await sql.run('UPDATE builds SET settings = ? WHERE queue = ? AND settings = ?', hashes);
      if (!verify) continue;
      const verifyHashes = [fingerprintOf(verify), queue, hashOf(inOldOrder(verify))];
      await sql.run('UPDATE validations SET settings = ? WHERE queue = ? AND settings = ?', verifyHashes);
    }
  },
};
