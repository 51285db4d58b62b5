import { roleIn } from '@landq/access';
import { isoTime, isoTimeOrNull, QueueView, Resume, WithReason } from '@landq/contracts';
import { canonicalUrl } from '@landq/git';
import { freezeView, lastFreezeHolding, liftPauseOf, loadHolds, pauseQueue, resumeQueue } from '@landq/queue';
import { countSlotsInUse, getQueue, withQueueLock } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { pageSchema, type Routes } from '../route';

async function queueView({ db, queue, config }: QueueContext): Promise<QueueView> {
  const { tip, inFlight, lastEvent, defaultBranch } = await getQueue(db, queue);
  const now = Date.now();
  const holds = await loadHolds(db, queue, config, now);
  const pauses = holds.pauses.map(({ kind, owner, reason, createdAt }) => ({
    kind,
    owner,
    reason,
    at: isoTime(createdAt),
  }));
  const latest = pauses.at(-1);
  return {
    name: queue,
    repo: canonicalUrl(config.repo),
    target: config.target ?? defaultBranch?.replace('refs/heads/', '') ?? null,
    tip,
    paused: latest !== undefined,
    pauses,
    pauseReason: latest?.reason ?? null,
    pausedBy: latest?.owner ?? null,
    pausedAt: latest?.at ?? null,
    freezes: holds.freezes.map((freeze) => freezeView(freeze, now)),
    frozenUntil: isoTimeOrNull(lastFreezeHolding(holds, -Infinity)?.endsAt ?? null),
    inFlight,
    slotsInUse: await countSlotsInUse(db, 'build', queue),
    buildBudget: config.buildBudget,
    lastEventId: lastEvent,
  };
}

export const queueRoutes: Routes = (api, context) => {
  api.get('/v1/queues', {
    config: { role: 'read' },
    schema: { summary: 'List the queues', response: { 200: pageSchema(QueueView) } },
    async handler({ caller }) {
      const readable = context.queueContexts.filter(({ queue }) => roleIn(caller, queue));
      return { items: await Promise.all(readable.map(queueView)), nextCursor: null };
    },
  });

  api.get('/v1/queues/:queue', {
    config: { role: 'read' },
    schema: { summary: 'Read a queue', response: { 200: QueueView } },
    handler: ({ queueContext }) => queueView(queueContext),
  });

  api.post('/v1/queues/:queue/pause', {
    config: { role: 'admin' },
    schema: {
      summary: 'Keep building, and land nothing',
      body: WithReason,
      response: { 200: QueueView },
    },
    async handler({ queueContext, body, actor }) {
      await withQueueLock(context.db, queueContext.queue, (locked) =>
        pauseQueue(locked, 'pause', { actor, reason: body?.reason }),
      );
      return queueView(queueContext);
    },
  });

  api.post('/v1/queues/:queue/resume', {
    config: { role: 'admin' },
    schema: {
      summary: "Lift the caller's pause and landq's own, and retry whatever had stopped the queue",
      body: Resume,
      response: { 200: QueueView },
    },
    async handler({ queueContext, body, actor }) {
      const doer = { actor, reason: body?.reason };
      await withQueueLock(context.db, queueContext.queue, (locked) =>
        body?.owner ? liftPauseOf(locked, body.owner, doer) : resumeQueue(locked, doer),
      );
      return queueView(queueContext);
    },
  });
};
