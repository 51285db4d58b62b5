import type { QueueConfig, WebhookConfig } from '@landq/config';
import { isoTime, webhookDue, type WebhookEvent } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { hashOf, type LockedQueue } from '@landq/storage';

export const receiverKey = ({ url, urlEnv }: WebhookConfig): string => hashOf(url ?? urlEnv).slice(0, 12);

/** Publishes one message for each receiver, so that each delivery is retried separately. */
export async function publishWebhooks(
  { tx, queue, now }: LockedQueue,
  config: QueueConfig | undefined,
  entity: string,
  event: WebhookEvent,
  data: () => Promise<unknown>,
): Promise<void> {
  const receivers = config?.webhooks?.filter(({ events }) => events.includes(event)) ?? [];
  if (receivers.length === 0) return;
  const body = JSON.stringify({ type: event, timestamp: isoTime(now), queue, data: await data() });
  for (const receiver of receivers.map(receiverKey)) {
    await publish(tx, webhookDue, { queue, entity, event, receiver, at: now, body });
  }
}
