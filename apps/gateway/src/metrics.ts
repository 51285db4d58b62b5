import { FinalStatus, type TestView } from '@landq/contracts';
import { countOpenDeadLetters, summarizePendingMessages } from '@landq/platform-consume';
import { estimatesOf, listPauses, rankedTests } from '@landq/queue';
import {
  countInFlightByStatus,
  countSlotsInUse,
  findForgeState,
  getQueue,
  oldestInFlightAt,
} from '@landq/storage';
import type { Context } from '@landq/worker';
import { Gauge } from 'prom-client';

const secondsSince = (ms: number | null): number => (ms === null ? 0 : Math.max(0, Date.now() - ms) / 1000);

/** The gauges are read from MySQL at each scrape, so every gateway reports the same for the whole queue. */
export function addQueueMetrics({ db, metrics, queueContexts, contextOf }: Context): void {
  function gauge(name: string, help: string, read: (queue: string) => Promise<number>): void {
    new Gauge({
      name: `landq_${name}`,
      help,
      labelNames: ['queue'],
      registers: [metrics],
      async collect() {
        for (const { queue } of queueContexts) this.set({ queue }, await read(queue));
      },
    });
  }

  gauge(
    'requests_in_flight',
    'Requests with no final status',
    async (queue) => (await getQueue(db, queue)).inFlight,
  );
  gauge('paused', '1 while the queue is paused', async (queue) =>
    (await listPauses(db, queue)).length > 0 ? 1 : 0,
  );
  gauge('build_slots_in_use', 'Jobs that hold a slot', (queue) => countSlotsInUse(db, 'build', queue));
  gauge('build_budget', 'Jobs allowed at once', async (queue) => contextOf(queue).config.buildBudget);
  gauge('oldest_request_age_seconds', 'Age of the oldest request in flight; 0 with none', async (queue) =>
    secondsSince(await oldestInFlightAt(db, queue)),
  );
  gauge(
    'seconds_since_progress',
    'Time since a request ended or a build gave a result; 0 when idle',
    async (queue) => {
      const { inFlight, progressAt } = await getQueue(db, queue);
      return inFlight > 0 ? secondsSince(progressAt) : 0;
    },
  );
  gauge(
    'messages_pending',
    'Messages not yet consumed',
    async (queue) => (await summarizePendingMessages(db, queue)).count,
  );
  gauge('oldest_message_age_seconds', 'Age of the oldest pending message', async (queue) =>
    secondsSince((await summarizePendingMessages(db, queue)).oldestAt),
  );
  gauge(
    'forecast_error_ratio',
    "The median gap between a passed build's length and its estimate, as a share of the length; NaN before two have passed",
    async (queue) =>
      (await estimatesOf(db, await getQueue(db, queue), contextOf(queue).config)).times.medianError() ?? NaN,
  );
  gauge(
    'forge_rate_limit_remaining',
    "Calls left of the forge's hourly rate limit; NaN if it reports none",
    async (queue) => (await findForgeState(db, queue))?.callsLeft ?? NaN,
  );
  gauge('dead_letters', 'Dead letters that are open', (queue) => countOpenDeadLetters(db, queue));

  const testsOf = (queue: string): Promise<TestView[]> => rankedTests(contextOf(queue));
  const sumOver = (value: (test: TestView) => number) => async (queue: string) =>
    (await testsOf(queue)).reduce((sum, test) => sum + value(test), 0);
  gauge(
    'flaky_tests',
    'Tests that are known to flake',
    sumOver(({ state }) => Number(state === 'flaky')),
  );
  gauge(
    'quarantined_tests',
    'Tests in quarantine',
    sumOver(({ state }) => Number(state === 'quarantined')),
  );
  gauge(
    'test_flakes',
    'Flakes of the tests on record',
    sumOver(({ flakes }) => flakes),
  );
  gauge(
    'flake_ci_seconds',
    'CI time that those flakes have cost',
    sumOver(({ ciSec }) => ciSec),
  );
  gauge(
    'flake_wait_seconds',
    'Waiting that those flakes have added',
    sumOver(({ waitSec }) => waitSec),
  );

  new Gauge({
    name: 'landq_requests',
    help: 'Requests ever accepted, by present status',
    labelNames: ['queue', 'status'],
    registers: [metrics],
    async collect() {
      this.reset();
      for (const { queue } of queueContexts) {
        const state = await getQueue(db, queue);
        const ended = FinalStatus.options.map((status) => ({ status, count: state[`${status}Count`] }));
        for (const { status, count } of [...(await countInFlightByStatus(db, queue)), ...ended]) {
          if (count > 0) this.set({ queue, status }, count);
        }
      }
    },
  });
}
