import { defineTopic, intentId } from '@landq/platform-publish';
import { z } from 'zod';
import { QueueName } from './ids';

export const WebhookEvent = z.enum(['landed', 'rejected', 'green', 'red', 'culprit', 'flaky']);
export type WebhookEvent = z.infer<typeof WebhookEvent>;

/** anyone → conclude: one event for one receiver. The body is fixed here, so that every retry sends the same. */
export const webhookDue = defineTopic({
  name: 'webhook',
  payload: z.object({
    queue: QueueName,
    entity: z.string(),
    event: WebhookEvent,
    /** A hash, since the URL may hold a secret. */
    receiver: z.string(),
    at: z.number(),
    body: z.string(),
  }),
  intent: ({ entity, event, receiver }) => intentId(entity, 'webhook', event, receiver),
});
