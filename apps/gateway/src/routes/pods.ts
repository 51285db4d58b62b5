import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { LIMITS, UserError } from '@landq/contracts';
import {
  ArtifactPath,
  Claim,
  Heartbeat,
  LOG_CHUNK_BYTES,
  POD_API,
  PostedOutcome,
  TestIds,
} from '@landq/executor';
import { buildsOf } from '@landq/queue';
import { findRunningPod, type JobOwner, PodCalls } from '@landq/runs';
import { PackedSetups } from '@landq/sandbox';
import type { JobRow } from '@landq/storage';
import { isVerified, validationsOf } from '@landq/stovepipe';
import type { Context } from '@landq/worker';
import { z } from 'zod';
import { bearerOf } from '../auth';
import { type Api, found, type Routes, Whole } from '../route';

declare module 'fastify' {
  interface FastifyRequest {
    /** The calls of the pod whose token the request has. */
    pod: PodCalls;
  }
}

/** This code is bundled into dist/landq.js, and into dist/apps/gateway/main.js. */
const EXECUTORS = [join(__dirname, 'pod.js'), join(__dirname, '../../pod.js')];
const BYTES = 'application/octet-stream';
const PACKED = 'application/gzip';
/** An outcome lists the ID of every test that passed. */
const OUTCOME_BYTES = 8 * 1024 * 1024;

/** A job's token has no role, so these routes check it themselves. They are no part of the public API. */
const route = <Schema extends object>(schema?: Schema) => ({
  config: { role: 'public' as const },
  schema: { hide: true, ...schema } as Schema,
});

function ownerOf(context: Context, { queue, kind }: JobRow): JobOwner {
  const queueContext = context.contextOf(queue);
  if (kind === 'build') return buildsOf(queueContext);
  const { config } = queueContext;
  if (!isVerified(config)) throw new UserError('unauthorized', 'The queue no longer validates its target.');
  return validationsOf({ ...queueContext, config });
}

function addWorkRoutes(api: Api): void {
  api.get('/executor', route(), () =>
    createReadStream(found(EXECUTORS.find(existsSync), 'executor in this build')),
  );
  api.post('/claim', route({ body: Claim }), ({ pod, body }) => pod.claim(body));
  api.post('/heartbeat', route({ body: Heartbeat }), ({ pod, body }) => pod.noteHeartbeat(body.waitingFor));
  api.get('/key-files', route(), ({ pod }) => pod.keyFiles());
  api.get('/repository', route(), async ({ pod }) =>
    Readable.from(await pod.repository(), { objectMode: false }),
  );
  api.post('/triage', route({ body: TestIds }), ({ pod, body }) => pod.triage(body));
}

function addSetupRoutes(api: Api, { settings }: Context): void {
  const setups = new PackedSetups(join(settings.dataDir, 'pod-setups'), settings.setupCacheMb * 1024 * 1024);
  api.addContentTypeParser(PACKED, (_, body, done) => done(null, body));

  api.get('/setup', route(), async ({ pod }) =>
    found(await setups.read(await pod.setupKey()), 'stored set-up'),
  );
  api.delete('/setup', route(), async ({ pod }) => setups.discard(await pod.setupKey()));
  api.put('/setup', route({ body: z.instanceof(Readable) }), async ({ pod, body, headers }) => {
    const key = await pod.keyToStoreSetupUnder();
    if (!(Number(headers['content-length']) <= setups.limitBytes))
      throw new UserError('too-large', 'The set-up is larger than LANDQ_SETUP_CACHE_MB.');
    await setups.add(key, body);
  });
}

function addResultRoutes(api: Api): void {
  const body = z.instanceof(Buffer);
  api.addContentTypeParser(BYTES, { parseAs: 'buffer' }, (_, bytes, done) => done(null, bytes));

  api.post(
    '/log',
    { ...route({ querystring: z.object({ end: Whole }), body }), bodyLimit: LOG_CHUNK_BYTES },
    (request) => request.pod.appendLog(request.query.end, request.body),
  );
  const querystring = z.object({ file: Whole.min(1), path: ArtifactPath });
  api.delete('/artifacts', route(), ({ pod }) => pod.deleteArtifacts());
  api.put('/artifacts', { ...route({ querystring, body }), bodyLimit: LIMITS.artifactBytes }, (request) =>
    request.pod.storeArtifact(request.query.file, request.query.path, request.body),
  );
  api.post('/outcome', { ...route({ body: PostedOutcome }), bodyLimit: OUTCOME_BYTES }, (request) =>
    request.pod.takeOutcome(request.body),
  );
}

/** What the pod of a job on Kubernetes calls. */
export const podRoutes: Routes = async (root, context) => {
  await root.register(
    async (api: Api) => {
      api.decorateRequest('pod');
      api.addHook('onRequest', async (request) => {
        const { pod, job } = await findRunningPod(context.db, bearerOf(request));
        request.pod = new PodCalls(ownerOf(context, job), job, pod);
      });
      addWorkRoutes(api);
      addSetupRoutes(api, context);
      addResultRoutes(api);
    },
    { prefix: POD_API },
  );
};
