import type { WebhookConfig } from '@landq/config';
import { webhookDue } from '@landq/contracts';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import { receiverKey } from '@landq/queue';
import { defineEffect, onStart } from '@landq/worker';
import { Webhook } from 'standardwebhooks';

const ANSWER_MS = 10_000;
/** This keeps a slow receiver from filling the slots that the others need. */
const AT_ONCE_PER_RECEIVER = 4;

const underWay = new Map<string, number>();

function signerFor({ secretEnv }: WebhookConfig): Webhook {
  try {
    return new Webhook(process.env[secretEnv] ?? '');
  } catch {
    throw new UserError(
      'bad-setting',
      `${secretEnv} must hold a webhook's secret in base64. Make one with: echo "whsec_$(openssl rand -base64 32)"`,
    );
  }
}

export const checkWebhookSecrets = onStart(({ repositories }) => {
  for (const { config } of repositories) config.webhooks?.forEach(signerFor);
});

async function post(hook: WebhookConfig, id: string, body: string): Promise<void> {
  const sentAt = new Date();
  const response = await fetch(hook.url, {
    method: 'POST',
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(ANSWER_MS),
    headers: {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(sentAt.getTime() / 1000)),
      'webhook-signature': signerFor(hook).sign(id, sentAt, body),
    },
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered ${response.status}`);
}

export const deliverWebhook = defineEffect(
  webhookDue,
  async (payload, { repository }) => {
    const { queue, receiver, at, body } = payload;
    const hook = repository(queue).config.webhooks?.find((known) => receiverKey(known) === receiver);
    // The receiver has been removed from the config.
    if (!hook) return;
    const who = `the webhook receiver at ${new URL(hook.url).origin}`;
    const count = (step: number): unknown => underWay.set(receiver, (underWay.get(receiver) ?? 0) + step);
    if ((underWay.get(receiver) ?? 0) >= AT_ONCE_PER_RECEIVER) throw new TransientFault(`${who} is busy`);

    count(1);
    try {
      await post(hook, webhookDue.intent(payload), body);
    } catch (error) {
      const Fault = Date.now() - at < hook.retryFor ? TransientFault : Error;
      throw new Fault(`${who} did not take it: ${messageOf((error as Error).cause ?? error)}`);
    } finally {
      count(-1);
    }
  },
  { concurrency: 64 },
);
