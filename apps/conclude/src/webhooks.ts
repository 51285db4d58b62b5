import { isPlainHttp, type WebhookConfig } from '@landq/config';
import { webhookDue } from '@landq/contracts';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import { receiverKey } from '@landq/queue';
import { defineEffect, onStart } from '@landq/worker';
import { Webhook } from 'standardwebhooks';
import { type Event, slackMessage } from './slack';

const ANSWER_MS = 10_000;
/** This keeps a slow receiver from filling the slots that the others need. */
const AT_ONCE_PER_RECEIVER = 4;

const underWay = new Map<string, number>();

function urlOf({ url, urlEnv = '' }: WebhookConfig): string {
  const given = url ?? process.env[urlEnv]?.trim() ?? '';
  if (isPlainHttp(given)) return given;
  throw new UserError(
    'bad-setting',
    `${urlEnv} must hold an http:// or https:// URL with no password in it.`,
  );
}

function signerFor({ secretEnv }: WebhookConfig): Webhook | undefined {
  if (secretEnv === undefined) return undefined;
  try {
    return new Webhook(process.env[secretEnv] ?? '');
  } catch {
    throw new UserError(
      'bad-setting',
      `${secretEnv} must hold a webhook's secret in base64. Make one with: echo "whsec_$(openssl rand -base64 32)"`,
    );
  }
}

export const checkWebhookSecrets = onStart(({ queueContexts }) => {
  for (const hook of queueContexts.flatMap(({ config }) => config.webhooks ?? [])) {
    urlOf(hook);
    signerFor(hook);
  }
});

async function post(hook: WebhookConfig, id: string, body: string): Promise<void> {
  const sentAt = new Date();
  const signer = signerFor(hook);
  const response = await fetch(urlOf(hook), {
    method: 'POST',
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(ANSWER_MS),
    headers: {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(sentAt.getTime() / 1000)),
      ...(signer && { 'webhook-signature': signer.sign(id, sentAt, body) }),
    },
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered ${response.status}`);
}

export const deliverWebhook = defineEffect(
  webhookDue,
  async (payload, { contextOf, config }) => {
    const { queue, receiver, at, body } = payload;
    const hook = contextOf(queue).config.webhooks?.find((known) => receiverKey(known) === receiver);
    // The receiver has been removed from the config.
    if (!hook) return;
    const who = `the webhook receiver at ${new URL(urlOf(hook)).origin}`;
    const count = (step: number): unknown => underWay.set(receiver, (underWay.get(receiver) ?? 0) + step);
    if ((underWay.get(receiver) ?? 0) >= AT_ONCE_PER_RECEIVER) throw new TransientFault(`${who} is busy`);

    count(1);
    try {
      const sent = hook.format === 'slack' ? slackMessage(JSON.parse(body) as Event, config.publicUrl) : body;
      await post(hook, webhookDue.intent(payload), sent);
    } catch (error) {
      const Fault = Date.now() - at < hook.retryFor ? TransientFault : Error;
      throw new Fault(`${who} did not take it: ${messageOf((error as Error).cause ?? error)}`);
    } finally {
      count(-1);
    }
  },
  { concurrency: 64 },
);
