import { ReplayView, StatsView } from '@landq/contracts';
import { readStats, replayWindow, windowOf, WindowQuery } from '@landq/insights';
import pLimit from 'p-limit';
import { type Routes, Whole } from '../route';

export const statsRoutes: Routes = (api, context) => {
  api.get('/v1/queues/:queue/stats', {
    config: { role: 'read' },
    schema: {
      summary: 'Time to land and where it went, builds and rejections, over a period or any past window',
      querystring: WindowQuery,
      response: { 200: StatsView },
    },
    handler: ({ queueContext, query }) => readStats(queueContext, windowOf(query), context.config.keep.logs),
  });

  // A replay keeps a core busy for seconds.
  const oneAtATime = pLimit(1);
  api.get('/v1/queues/:queue/stats/replay', {
    config: { role: 'read' },
    schema: {
      summary: "Replay a window's requests in the simulator, with more slots, shared builds or no flakes",
      querystring: WindowQuery.extend({
        budget: Whole.min(1).max(10_000).optional().describe('One more number of slots to try'),
      }),
      response: { 200: ReplayView },
    },
    handler: ({ queueContext, query }) =>
      oneAtATime(replayWindow, queueContext, windowOf(query), query.budget),
  });
};
