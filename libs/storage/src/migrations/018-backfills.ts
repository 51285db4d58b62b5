import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Migration, Sql } from '@landq/database';
import { canonicalUrl } from '@landq/git';
import { makePrivateFolder } from '@landq/sandbox';
import { indexRowsOf } from '../search-terms';
import { insertRequestTerms } from '../tables/request-terms';
import { lastConfig, type Upgrader } from './upgrader';

const AT_A_TIME = 500;

async function indexEndedRequests(sql: Sql, queue: string): Promise<void> {
  for (;;) {
    const rows = await sql.rows<{
      n: number;
      endedAt: number;
      changes: string;
      history: string;
      authors: string;
    }>(
      `SELECT queue, n, status, agent_id AS agentId, ended_at AS endedAt, changes, history, authors
         FROM requests FORCE INDEX (unindexed) WHERE queue = ? AND indexed = FALSE AND ended_at IS NOT NULL LIMIT ?`,
      [queue, AT_A_TIME],
    );
    if (rows.length === 0) return;
    const requests = rows.map((row) => ({
      ...row,
      changes: JSON.parse(row.changes),
      history: JSON.parse(row.history),
      authors: JSON.parse(row.authors),
    })) as Parameters<typeof indexRowsOf>[0][];
    await insertRequestTerms(sql, requests.flatMap(indexRowsOf));
    const numbers = rows.map(({ n }) => n);
    await sql.run('UPDATE requests SET indexed = TRUE WHERE queue = ? AND n IN (?)', [queue, numbers]);
  }
}

/** A request with no destination gets its queue's. Nothing is known of a queue that has left the config. */
async function setDestinations(sql: Sql, upgrader: Upgrader): Promise<void> {
  const rows = await sql.rows<{ name: string; branch: string | null; stored: string | null }>(
    'SELECT name, default_branch AS branch, destination AS `stored` FROM queues',
  );
  const { queues } = await lastConfig(sql, upgrader);
  for (const { name, branch, stored } of rows) {
    const repo = canonicalUrl(queues[name]?.repo ?? 'unknown');
    const target = queues[name]?.target ?? branch?.replace('refs/heads/', '') ?? 'unknown';
    const values = [stored ?? JSON.stringify({ repo, target }), name];
    await sql.run('UPDATE requests SET destination = ? WHERE queue = ? AND destination IS NULL', values);
    await sql.run('UPDATE queues SET destination = ? WHERE name = ? AND tip IS NOT NULL', values);
  }
}

/** They are copied and not moved, since the worker that hosts the agents may see another `agentClonesDir`. */
async function copyClonesOutOfDataFolder({ dataDir, agentClonesDir }: Upgrader): Promise<void> {
  const clones = join(dataDir, 'agents');
  if (!existsSync(clones)) return;
  await makePrivateFolder(dirname(dirname(agentClonesDir)));
  const exactly = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
  await cp(clones, agentClonesDir, { ...exactly, force: true });
}

/** Gives what the first release stored a place in the search index and a destination, and its agents their clones. */
export const backfills: Migration<Upgrader> = {
  version: 18,
  name: 'backfills',
  statements: [],
  async convert(sql, upgrader) {
    const queues = await sql.rows<{ name: string }>('SELECT name FROM queues');
    if (queues.length === 0) return;
    for (const { name } of queues) await indexEndedRequests(sql, name);
    await setDestinations(sql, upgrader);
    await copyClonesOutOfDataFolder(upgrader);
  },
};
