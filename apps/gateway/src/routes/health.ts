import { TransientFault } from '@landq/faults';
import { renderMetrics, whyNotReady } from '@landq/worker';
import { addQueueMetrics } from '../metrics';
import type { Routes } from '../route';

export const healthRoutes: Routes = (api, context) => {
  const open = (summary: string) => ({
    config: { role: 'public' as const },
    schema: { summary, security: [] },
  });
  api.get('/healthz', open('Whether the process is up'), () => ({ status: 'ok' }));

  api.get('/readyz', open('Whether MySQL and Redis answer'), async () => {
    const fault = await whyNotReady(context);
    if (fault) throw new TransientFault(fault);
    return { status: 'ready' };
  });

  addQueueMetrics(context);
  api.get(
    '/metrics',
    { config: { role: 'read' }, schema: { summary: 'Prometheus metrics' } },
    async (_, reply) => {
      const text = await renderMetrics(context.metrics);
      return reply.type(context.metrics.contentType).send(text);
    },
  );
};
