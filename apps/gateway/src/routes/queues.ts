import { roleIn } from '@landq/access';
import { isoTimeOrNull, QueueView, WithReason } from '@landq/contracts';
import { freezesInForce, freezeView, pauseQueue, resumeQueue } from '@landq/queue';
import { countSlotsInUse, getQueue, withQueueLock } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { InQueue, pageSchema, repositoryNamed, type Routes } from '../route';

async function queueView({ db, queue, config }: Repository): Promise<QueueView> {
  const state = await getQueue(db, queue);
  const { tip, paused, pauseReason, pausedBy, pausedAt, inFlight, lastEvent, defaultBranch } = state;
  const now = Date.now();
  return {
    name: queue,
    target: config.target ?? defaultBranch?.replace('refs/heads/', '') ?? null,
    tip,
    paused,
    pauseReason,
    pausedBy,
    pausedAt: isoTimeOrNull(pausedAt),
    freezes: freezesInForce(state, config, now).map((freeze) => freezeView(freeze, now)),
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
    async ({ caller }) => {
      const readable = context.repositories.filter(({ queue }) => roleIn(caller, queue));
      return { items: await Promise.all(readable.map(queueView)), nextCursor: null };
    },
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
