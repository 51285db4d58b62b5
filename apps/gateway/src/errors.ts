import { isTransient, UserError } from '@landq/faults';
import type { Context } from '@landq/worker';
import type { FastifyError } from 'fastify';
import type { Api } from './route';

const STATUS_OF: Record<string, number> = {
  unauthorized: 401,
  forbidden: 403,
  'not-found': 404,
  'unknown-queue': 404,
  'wrong-state': 409,
  'too-large': 413,
  'unknown-change': 422,
  'queue-full': 429,
};

function describe(error: FastifyError): [status: number, code: string, message: string] {
  if (error instanceof UserError) return [STATUS_OF[error.code] ?? 400, error.code, error.message];

  const [flaw] = error.validation ?? [];
  if (flaw) {
    const field = flaw.instancePath.slice(1).replaceAll('/', '.') || error.validationContext;
    return [400, 'invalid', `${field}: ${flaw.message}`];
  }
  if (error.statusCode === 413) return [413, 'too-large', 'The body is over the limit of 1 MiB.'];
  if (error.code === 'FST_ERR_CTP_INVALID_JSON_BODY') return [400, 'invalid', 'The body is not valid JSON.'];
  if (error.statusCode && error.statusCode < 500) return [error.statusCode, 'invalid', error.message];
  if (isTransient(error)) return [503, 'unavailable', `landq cannot do this now: ${error.message}`];
  return [500, 'internal', 'landq met a fault of its own; its log has the cause.'];
}

export function answerErrors(api: Api, { log }: Context): void {
  api.setErrorHandler((error: FastifyError, request, reply) => {
    const [status, code, message] = describe(error);
    if (status === 500) log.error({ err: error, route: request.routeOptions.url }, 'a route failed');
    if (status === 401) void reply.header('www-authenticate', 'Bearer');
    return reply.status(status).send({ error: { code, message } });
  });
  api.setNotFoundHandler(({ method, url }) => {
    throw new UserError('not-found', `There is no route ${method} ${url.split('?')[0]}.`);
  });
}
