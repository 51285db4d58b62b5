import { FreezeView, NewFreeze, Why } from '@landq/contracts';
import { freezeView, loadHolds } from '@landq/queue';
import { withQueueLock } from '@landq/storage';
import { z } from 'zod';
import { addFreeze, liftFreeze } from '../controls/freezing';
import { InQueue, pageSchema, type Routes, Whole } from '../route';

const FREEZES = '/v1/queues/:queue/freezes';

export const freezeRoutes: Routes = (api) => {
  api.get(FREEZES, {
    config: { role: 'read' },
    schema: {
      summary: 'List the freezes that are in force or still to come',
      response: { 200: pageSchema(FreezeView) },
    },
    async handler({ queueContext: { db, queue, config } }) {
      const now = Date.now();
      const { freezes, comingFreezes } = await loadHolds(db, queue, config, now);
      const items = [...freezes, ...comingFreezes].map((freeze) => freezeView(freeze, now));
      return { items, nextCursor: null };
    },
  });

  api.post(FREEZES, {
    config: { role: 'admin' },
    schema: {
      summary: 'Keep building, and land nothing below a priority',
      body: NewFreeze,
      response: { 201: FreezeView },
    },
    async handler({ queueContext: { db, queue }, body, actor }, reply) {
      const freeze = await withQueueLock(db, queue, (locked) => addFreeze(locked, body, actor));
      return reply.status(201).send(freezeView(freeze, Date.now()));
    },
  });

  api.delete(`${FREEZES}/:id`, {
    config: { role: 'admin' },
    schema: {
      summary: 'Lift a freeze',
      params: InQueue.extend({ id: Whole }),
      querystring: z.object({ reason: Why.optional() }),
      response: { 200: FreezeView },
    },
    async handler({ queueContext: { db, queue }, params, query: { reason }, actor }) {
      const freeze = await withQueueLock(db, queue, (locked) =>
        liftFreeze(locked, params.id, { actor, reason }),
      );
      return { ...freezeView(freeze, Date.now()), active: false };
    },
  });
};
