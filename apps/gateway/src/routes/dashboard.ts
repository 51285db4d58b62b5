import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fastifyStatic from '@fastify/static';
import { UserError } from '@landq/contracts';
import type { FastifyReply } from 'fastify';
import type { Routes } from '../route';

/** This code is bundled into dist/landq.js, and into dist/apps/gateway/main.js. */
const FOLDERS = [join(__dirname, 'dashboard'), join(__dirname, '../../dashboard')];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

const OPEN = { config: { role: 'public' as const }, schema: { hide: true } };

export const dashboardRoutes: Routes = async (api) => {
  const root = FOLDERS.find((folder) => existsSync(join(folder, 'index.html')));
  await api.register(fastifyStatic, { serve: false });

  function sendFile(reply: FastifyReply, file: string, cacheControl: string): FastifyReply {
    if (!root) throw new UserError('not-found', 'The dashboard is not built. Run: npm run build');
    return reply
      .headers({
        'content-security-policy': POLICY,
        'referrer-policy': 'no-referrer',
        'x-content-type-options': 'nosniff',
        'cache-control': cacheControl,
      })
      .sendFile(file, root, { cacheControl: false });
  }

  for (const page of ['/', '/queues/*', '/login/*']) {
    api.get(page, OPEN, (_, reply) => sendFile(reply, 'index.html', 'no-cache'));
  }
  // An asset's name holds its hash, so it never changes.
  api.get<{ Params: { file: string } }>('/assets/:file(^[\\w-]+\\.\\w+$)', OPEN, ({ params }, reply) =>
    sendFile(reply, `assets/${params.file}`, 'public, max-age=31536000, immutable'),
  );
};
