import { requestId } from '@landq/contracts';
import { landings } from '@landq/storage';
import { requestView } from '../views';
import { publishWebhooks } from '../webhooks';
import type { Tell } from './tell';

export const tellWebhooks: Tell = async (line, request, config) => {
  const { queue, n, status, ending } = request;
  if (status !== 'landed' && status !== 'rejected') return;
  await publishWebhooks(line, config.queues[queue], requestId(queue, n), status, async () =>
    requestView(
      request,
      undefined,
      ending?.landing ? await landings.find(line.tx, queue, ending.landing) : undefined,
    ),
  );
};
