import { ReplayView, StatsView } from '@landq/contracts';
import { readStats, replayWindow, windowOf, WindowQuery } from '@landq/insights';
import pLimit from 'p-limit';
import { InQueue, queueNamed, type Routes, Whole } from '../route';

export const statsRoutes: Routes = (api, context) => {
  api.get(
    '/v1/queues/:queue/stats',
    {
      config: { role: 'read' },
      schema: {
        summary: 'Time to land and where it went, builds and rejections, over a period or any past window',
        params: InQueue,
        querystring: WindowQuery,
        response: { 200: StatsView },
      },
    },
    ({ params, query }) =>
      readStats(queueNamed(context, params.queue), windowOf(query), context.config.keep.logs),
  );

  // A replay keeps a core busy for seconds.
  const oneAtATime = pLimit(1);
  api.get(
    '/v1/queues/:queue/stats/replay',
    {
      config: { role: 'read' },
      schema: {
        summary: "Replay a window's requests in the simulator, with more slots, shared builds or no flakes",
        params: InQueue,
        querystring: WindowQuery.extend({
          budget: Whole.min(1).max(10_000).optional().describe('One more number of slots to try'),
        }),
        response: { 200: ReplayView },
      },
    },
    ({ params, query }) =>
      oneAtATime(replayWindow, queueNamed(context, params.queue), windowOf(query), query.budget),
  );
};
