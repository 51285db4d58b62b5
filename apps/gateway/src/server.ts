import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { LIMITS } from '@landq/contracts';
import { cannotListen, type Context, type Service, urlOf } from '@landq/worker';
import { fastify } from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { requireTokens } from './auth';
import { answerErrors } from './errors';
import { describeApi } from './openapi';
import { type Api, provideQueueContext } from './route';
import { activityRoutes } from './routes/activity';
import { agentRoutes } from './routes/agents';
import { artifactRoutes } from './routes/artifacts';
import { buildRoutes } from './routes/builds';
import { configRoutes } from './routes/config';
import { dashboardRoutes } from './routes/dashboard';
import { eventRoutes } from './routes/events';
import { forgeRoutes } from './routes/forge';
import { freezeRoutes } from './routes/freezes';
import { greenRoutes } from './routes/green';
import { healthRoutes } from './routes/health';
import { messageRoutes } from './routes/messages';
import { podRoutes } from './routes/pods';
import { queueRoutes } from './routes/queues';
import { requestRoutes } from './routes/requests';
import { signInRoutes } from './routes/sign-in';
import { statsRoutes } from './routes/stats';
import { testRoutes } from './routes/tests';
import { tokenRoutes } from './routes/tokens';
import { tryRoutes } from './routes/tries';

const ANSWER_MS = 5_000;
const ROUTES = [
  healthRoutes,
  queueRoutes,
  requestRoutes,
  freezeRoutes,
  activityRoutes,
  configRoutes,
  buildRoutes,
  artifactRoutes,
  podRoutes,
  tryRoutes,
  testRoutes,
  messageRoutes,
  eventRoutes,
  forgeRoutes,
  greenRoutes,
  agentRoutes,
  statsRoutes,
  tokenRoutes,
  signInRoutes,
  dashboardRoutes,
];

/** Any body is read as JSON, and an empty one as none, so that a plain `curl -d` works. */
function readBodiesAsJson(api: Api): void {
  const parse = api.getDefaultJsonParser('ignore', 'ignore');
  api.removeAllContentTypeParsers();
  api.addContentTypeParser<string>('*', { parseAs: 'string' }, (request, body, done) =>
    body.trim() === '' ? done(null, undefined) : void parse(request, body, done),
  );
}

/** Closing cuts every connection, since an idle one would block it for ever. Calls in progress are answered first. */
function answerBeforeClosing(api: Api): void {
  const inProgress = new Set<Promise<unknown>>();
  api.server.on('request', (_, response) => {
    const answered: Promise<unknown> = new Promise((resolve) => response.on('close', resolve)).then(() =>
      inProgress.delete(answered),
    );
    inProgress.add(answered);
  });
  api.addHook('preClose', async () => {
    await Promise.race([Promise.all(inProgress), delay(ANSWER_MS, undefined, { ref: false })]);
  });
}

async function createApi(context: Context): Promise<Api> {
  const api: Api = fastify({ bodyLimit: LIMITS.bodyBytes, forceCloseConnections: true }).withTypeProvider();
  api.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  readBodiesAsJson(api);
  answerErrors(api, context);
  provideQueueContext(api, context);
  await requireTokens(api, context);
  await describeApi(api);
  for (const addRoutes of ROUTES) await addRoutes(api, context);
  answerBeforeClosing(api);
  return api;
}

export const serveHttp: Service = async (context) => {
  const { host, port } = context.settings;
  const api = await createApi(context);
  await api.ready();
  await api.listen({ host, port, backlog: 4_096 }).catch((error: unknown) => {
    throw cannotListen(error, host, port);
  });
  context.addresses.set('gateway', urlOf(api.server.address() as AddressInfo));
  return () => api.close();
};
