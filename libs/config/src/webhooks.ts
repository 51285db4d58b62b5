import { WebhookEvent } from '@landq/contracts';
import type { z } from 'zod';
import { duration, envName, exactlyOneOf, list, oneOf, section, text } from './values';

export function isPlainHttp(url: string): boolean {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  return /^https?:$/.test(parsed?.protocol ?? '') && !parsed?.username && !parsed?.password;
}

const Webhook = section({
  url: text('a URL')
    .refine(isPlainHttp, 'must be an http:// or https:// URL with no password in it')
    .optional(),
  urlEnv: envName().optional().describe('The variable that holds the URL, if that is a secret'),
  format: oneOf(['json', 'slack'])
    .default('json')
    .describe('slack sends a chat message in place of the event'),
  secretEnv: envName().optional().describe('The variable that holds the signing secret'),
  // A receiver gets newer events only if it asks for them, since it may not know what to do with them.
  events: list(oneOf(WebhookEvent.options as [WebhookEvent, ...WebhookEvent[]]), 'events').default([
    'landed',
    'rejected',
    'green',
    'red',
    'culprit',
  ]),
  retryFor: duration()
    .prefault('24h')
    .describe('How long a delivery is tried before it becomes a dead letter'),
})
  .refine(...exactlyOneOf<{ url?: string; urlEnv?: string }>('url', 'urlEnv'))
  .refine(({ format, secretEnv }) => format === 'slack' || secretEnv, {
    path: ['secretEnv'],
    error: 'is missing; name the variable that holds the signing secret',
  });

export const Webhooks = list(Webhook, 'webhooks').refine(
  (hooks) => new Set(hooks.map(({ url, urlEnv }) => url ?? urlEnv)).size === hooks.length,
  'names one URL twice',
);

export type WebhookConfig = z.infer<typeof Webhook>;
