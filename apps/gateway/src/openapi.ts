import swagger, { type SwaggerTransform } from '@fastify/swagger';
import { rolesAllowed } from '@landq/access';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { Api } from './route';

const Failure = z
  .object({ error: z.object({ code: z.string(), message: z.string() }) })
  .describe('The call was refused, or landq is at fault');

const textAs = (type: string): object => ({
  description: 'Text',
  content: { [type]: { schema: z.string() } },
});

/** For a route that has no schema of its answer. */
function successOf(url: string): object {
  if (url.endsWith('/events')) return textAs('text/event-stream');
  return url === '/metrics' ? textAs('text/plain') : z.looseObject({});
}

/** What a route is about: the first fixed word after its queue, if it has one. */
const tagOf = (url: string): string =>
  /^\/v1\/(?:queues\/:queue\/(?!pause|resume))?([\w-]+)/.exec(url)?.[1] ?? 'health';

/** Generated clients name their methods by it: `POST /v1/queues/:queue/pause` is `postQueuesByQueuePause`. */
const operationIdOf = (method: string, url: string): string =>
  `${method.toLowerCase()}${url.replace('/v1', '').replaceAll(':', 'by-')}`.replace(
    /\W+(\w?)/g,
    (_, letter: string) => letter.toUpperCase(),
  );

/** Adds what every route has in common, so that none can leave it out: who may call it, and how it fails. */
const describeRoute: SwaggerTransform = (given) => {
  const { schema = {}, route } = given;
  const url = given.url.replace('*', ':path');
  const role = route.config?.role ?? 'admin';
  const access = role === 'public' ? 'Needs no token.' : `Roles: ${rolesAllowed(role).join(', ')}.`;
  return jsonSchemaTransform({
    ...given,
    url,
    schema: {
      operationId: operationIdOf(String(route.method), url),
      tags: [tagOf(url)],
      ...schema,
      ...(role === 'public' && { security: [] }),
      description: [schema.description, access].join(' ').trim(),
      response: { ...(schema.response ?? { 200: successOf(url) }), default: Failure },
    },
  });
};

export async function describeApi(api: Api): Promise<void> {
  await api.register(swagger, {
    transform: describeRoute,
    openapi: {
      openapi: '3.1.0',
      info: { title: 'landq', description: 'A speculative merge queue', version: '1' },
      servers: [{ url: '/' }],
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
  });
  api.get('/openapi.json', { config: { role: 'read' }, schema: { hide: true } }, () => api.swagger());
}
