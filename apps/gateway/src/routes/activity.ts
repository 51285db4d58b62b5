import { ActionView } from '@landq/contracts';
import { actionView } from '@landq/queue';
import { listActions } from '@landq/storage';
import { mapPage, pageSchema, Paging, readPage, type Routes, Whole } from '../route';

export const activityRoutes: Routes = (api) => {
  api.get('/v1/queues/:queue/activity', {
    config: { role: 'read' },
    schema: {
      summary: 'List what people have done, newest first',
      querystring: Paging.extend({
        request: Whole.optional().describe('Only the actions on this request'),
      }),
      response: { 200: pageSchema(ActionView) },
    },
    async handler({ queueContext: { db, queue }, query }) {
      const page = await readPage(
        query,
        (range) => listActions(db, queue, query.request, range),
        ({ id }) => id,
      );
      return mapPage(page, actionView);
    },
  });
};
