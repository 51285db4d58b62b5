import { StatsPeriod, StatsView } from '@landq/contracts';
import { z } from 'zod';
import { InQueue, repositoryNamed, type Routes } from '../route';
import { readStats } from '../stats';

export const statsRoutes: Routes = (api, context) => {
  api.get(
    '/v1/queues/:queue/stats',
    {
      config: { role: 'read' },
      schema: {
        summary: 'Time to land, builds and rejections over a period',
        params: InQueue,
        querystring: z.object({ period: StatsPeriod.default('24h') }),
        response: { 200: StatsView },
      },
    },
    ({ params, query }) => readStats(repositoryNamed(context, params.queue), query.period),
  );
};
