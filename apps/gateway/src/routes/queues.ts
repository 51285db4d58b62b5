import { LIMITS, QueueView } from '@landq/contracts';
import { pauseQueue, resumeQueue } from '@landq/queue';
import { countSlotsInUse, getQueue, withQueueLock } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { z } from 'zod';
import { InQueue, pageSchema, repositoryNamed, type Routes } from '../route';

const WithReason = z.strictObject({ reason: z.string().max(LIMITS.pauseReasonLength).optional() }).nullish();

async function queueView({ db, queue, config }: Repository): Promise<QueueView> {
  const { tip, paused, pauseReason, inFlight, lastEvent, defaultBranch } = await getQueue(db, queue);
  return {
    name: queue,
    target: config.target ?? defaultBranch?.replace('refs/heads/', '') ?? null,
    tip,
    paused,
    pauseReason,
    inFlight,
    slotsInUse: await countSlotsInUse(db, 'build', queue),
    buildBudget: config.buildBudget,
    lastEventId: lastEvent,
  };
}

export const queueRoutes: Routes = (api, context) => {
  api.get(
    '/v1/queues',
    {
      config: { role: 'read' },
      schema: { summary: 'List the queues', response: { 200: pageSchema(QueueView) } },
    },
    async () => ({ items: await Promise.all(context.repositories.map(queueView)), nextCursor: null }),
  );

  api.get(
    '/v1/queues/:queue',
    {
      config: { role: 'read' },
      schema: { summary: 'Read a queue', params: InQueue, response: { 200: QueueView } },
    },
    ({ params }) => queueView(repositoryNamed(context, params.queue)),
  );

  const switches = [
    ['pause', 'Keep building, and land nothing', pauseQueue],
    ['resume', 'Land again, and retry whatever had stopped the queue', resumeQueue],
  ] as const;
  for (const [verb, summary, apply] of switches) {
    api.post(
      `/v1/queues/:queue/${verb}`,
      {
        config: { role: 'admin' },
        schema: { summary, params: InQueue, body: WithReason, response: { 200: QueueView } },
      },
      async ({ params, body, actor }) => {
        const repository = repositoryNamed(context, params.queue);
        await withQueueLock(context.db, params.queue, (locked) => apply(locked, body?.reason, actor));
        return queueView(repository);
      },
    );
  }
};
