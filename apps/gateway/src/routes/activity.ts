import { ActionView } from '@landq/contracts';
import { actionView } from '@landq/queue';
import { listActions } from '@landq/storage';
import { InQueue, pageSchema, Paging, queueNamed, readPage, type Routes, Whole } from '../route';

export const activityRoutes: Routes = (api, context) => {
  api.get(
    '/v1/queues/:queue/activity',
    {
      config: { role: 'read' },
      schema: {
        summary: 'List what people have done, newest first',
        params: InQueue,
        querystring: Paging.extend({
          request: Whole.optional().describe('Only the actions on this request'),
        }),
        response: { 200: pageSchema(ActionView) },
      },
    },
    async ({ params, query }) => {
      const { db, queue } = queueNamed(context, params.queue);
      const page = await readPage(
        query,
        (range) => listActions(db, queue, query.request, range),
        ({ id }) => id,
      );
      return { ...page, items: page.items.map(actionView) };
    },
  );
};
