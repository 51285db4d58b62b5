import { parseConfig } from '@landq/config';
import type { Facts } from '../support/pin';

const QUEUE = 'repo: https://example.com/shop.git';

/** Each gives only the keys that it must, so that all the defaults show. */
const CONFIGS = [
  `queues: { a: { ${QUEUE}, build: { command: make } } }`,
  `queues: { a: { ${QUEUE}, build: { external: true }, verify: { external: true }, scopes: nx } }`,
  `queues: { a: { ${QUEUE}, build: { checks: [ci] }, forge: { type: github, repo: a/b, tokenEnv: T } } }`,
  `queues: { a: { ${QUEUE}, build: { command: make }, verify: { command: make }, sign: { key: /key },
    webhooks: [{ url: 'https://example.com', secretEnv: S }], scopes: { paths: { web: [web/**] } } } }`,
  `{ queues: { a: { ${QUEUE}, build: { command: make } } }, agents: { providers: { p: { command: [p] } } } }`,
  `queues: { a: { ${QUEUE}, scopes: workspaces, freezes: [{ reason: weekend, from: Fri 16:00, until: Mon 08:00 }],
    build: { command: make, reports: [a.xml], rerun: make, setup: { command: make, key: [a], keep: [b] } } } }`,
  `{ queues: { a: { ${QUEUE}, build: { command: make } } },
    signIn: { type: oidc, url: 'https://example.com', clientId: a, clientSecretEnv: S },
    agents: { providers: { a: { preset: claude }, b: { preset: codex }, c: { preset: gemini } } } }`,
];

export const readConfigDefaults = (): Facts =>
  Object.fromEntries(CONFIGS.map((text) => [text.replace(/\s+/g, ' '), parseConfig(text, '/landq.yaml')]));
