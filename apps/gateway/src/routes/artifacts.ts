import { basename } from 'node:path/posix';
import { Readable } from 'node:stream';
import { ArtifactView } from '@landq/contracts';
import { jobThatRan } from '@landq/runs';
import { type ArtifactRow, listArtifacts, readArtifact } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { z } from 'zod';
import { found, pageSchema, type Routes } from '../route';
import { jobAt, JOBS, WithId } from './builds';

const ARTIFACTS = `${JOBS}/:id/artifacts`;
const BYTES = 'application/octet-stream';

async function artifactsOf(queueContext: QueueContext, id: number): Promise<ArtifactRow[]> {
  const { db } = queueContext;
  return listArtifacts(db, await jobThatRan(db, await jobAt(queueContext, id)));
}

/** A change's code wrote the file, so a browser must never show it as a page of landq's own address. */
function downloadHeaders({ path, size }: ArtifactRow): Record<string, string | number> {
  const name = basename(path);
  const encoded = encodeURIComponent(name).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return {
    'content-type': BYTES,
    'content-length': size,
    'content-disposition': `attachment; filename="${name.replace(/[^\w.-]/g, '_')}"; filename*=UTF-8''${encoded}`,
    'content-security-policy': "default-src 'none'; sandbox",
    'x-content-type-options': 'nosniff',
  };
}

export const artifactRoutes: Routes = (api) => {
  api.get(ARTIFACTS, {
    config: { role: 'read' },
    schema: {
      summary: "List a job's artifacts, all in one page",
      params: WithId,
      response: { 200: pageSchema(ArtifactView) },
    },
    handler: async ({ queueContext, params }) => ({
      items: await artifactsOf(queueContext, params.id),
      nextCursor: null,
    }),
  });

  api.get(`${ARTIFACTS}/*`, {
    config: { role: 'read' },
    schema: {
      summary: 'Download an artifact',
      params: WithId.extend({ path: z.string().describe('Its slashes may be escaped or not') }),
      response: { 200: { description: 'The file', content: { [BYTES]: { schema: z.unknown() } } } },
    },
    // The router calls the rest of a URL `*`, which is no name that OpenAPI allows.
    preValidation: async ({ params }) => void Object.assign(params, { path: Reflect.get(params, '*') }),
    async handler({ queueContext, params: { id, path: wanted } }, reply) {
      const artifact = found(
        (await artifactsOf(queueContext, id)).find(({ path }) => path === wanted),
        `artifact ${JSON.stringify(wanted)} of job ${id}`,
      );
      const content = Readable.from(readArtifact(queueContext.db, artifact), { objectMode: false });
      return reply.headers(downloadHeaders(artifact)).send(content);
    },
  });
};
