import { SLOT_STATUSES } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { IN_FLIGHT } from '@landq/queue';
import { queues } from '@landq/storage';
import type { Context } from '@landq/worker';
import { Gauge } from 'prom-client';

async function numberFrom(sql: Sql, query: string, params: unknown[]): Promise<number | null> {
  const [row] = await sql.rows<{ value: number | null }>(query, params);
  return row?.value ?? null;
}

const secondsSince = (ms: number | null): number => (ms === null ? 0 : Math.max(0, Date.now() - ms) / 1000);

export async function slotsInUse(sql: Sql, queue: string): Promise<number> {
  const query = 'SELECT COUNT(*) AS value FROM builds WHERE queue = ? AND status IN (?)';
  return Number(await numberFrom(sql, query, [queue, SLOT_STATUSES]));
}

/** The gauges are read from MySQL at each scrape, so every gateway reports the same for the whole queue. */
export function addQueueMetrics({ db, metrics, repositories, repository }: Context): void {
  function gauge(name: string, help: string, read: (queue: string) => Promise<number | null>): void {
    new Gauge({
      name: `landq_${name}`,
      help,
      labelNames: ['queue'],
      registers: [metrics],
      async collect() {
        for (const { queue } of repositories) this.set({ queue }, Number(await read(queue)));
      },
    });
  }
  const one = (query: string) => (queue: string) => numberFrom(db, query, [queue]);
  const age = (query: string) => async (queue: string) => secondsSince(await one(query)(queue));
  const pending = 'FROM messages FORCE INDEX (unended) WHERE ended_at IS NULL AND queue = ?';

  gauge(
    'requests_in_flight',
    'Requests with no final status',
    one('SELECT in_flight AS value FROM queues WHERE name = ?'),
  );
  gauge('paused', '1 while the queue is paused', one('SELECT paused AS value FROM queues WHERE name = ?'));
  gauge('build_slots_in_use', 'Builds that hold a slot', (queue) => slotsInUse(db, queue));
  gauge('build_budget', 'Builds allowed at once', async (queue) => repository(queue).config.buildBudget);
  gauge(
    'oldest_request_age_seconds',
    'Age of the oldest request in flight; 0 with none',
    age(`SELECT MIN(created_at) AS value FROM requests WHERE queue = ? AND status IN ${IN_FLIGHT}`),
  );
  gauge(
    'seconds_since_progress',
    'Time since a request ended or a build gave a result; 0 when idle',
    async (queue) => {
      const { inFlight, progressAt } = await queues.get(db, queue);
      return inFlight > 0 ? secondsSince(progressAt) : 0;
    },
  );
  gauge('messages_pending', 'Messages not yet consumed', one(`SELECT COUNT(*) AS value ${pending}`));
  gauge(
    'oldest_message_age_seconds',
    'Age of the oldest pending message',
    age(`SELECT MIN(created_at) AS value ${pending}`),
  );
  gauge(
    'dead_letters',
    'Dead letters kept and not redriven',
    one('SELECT COUNT(*) AS value FROM dead_letters WHERE queue = ? AND redriven_at IS NULL'),
  );

  new Gauge({
    name: 'landq_requests',
    help: 'Requests ever accepted, by present status',
    labelNames: ['queue', 'status'],
    registers: [metrics],
    async collect() {
      this.reset();
      for (const { queue } of repositories) {
        const query = 'SELECT status, COUNT(*) AS count FROM requests WHERE queue = ? GROUP BY status';
        for (const { status, count } of await db.rows<{ status: string; count: number }>(query, [queue])) {
          this.set({ queue, status }, count);
        }
      }
    },
  });
}
