import { BuildReport, BuildStatus, BuildView, holdsSlot, LogView, UserError } from '@landq/contracts';
import { buildView, recordResult, signalBuild } from '@landq/queue';
import { type BuildRow, buildRun, builds, readLog, withQueueLock } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { z } from 'zod';
import {
  found,
  InQueue,
  pageSchema,
  Paging,
  readPage,
  repositoryNamed,
  type Routes,
  Whole,
  wordsOf,
} from '../route';

const BUILDS = '/v1/queues/:queue/builds';
const BuildKey = InQueue.extend({ id: Whole });
const Filter = Paging.extend({
  status: wordsOf(BuildStatus),
  request: Whole.optional().describe('Only the builds that vouch for the request with this number'),
});

function listBuilds(
  { db, queue }: Repository,
  { status, request }: z.infer<typeof Filter>,
  before: number,
  count: number,
): Promise<BuildRow[]> {
  const conditions = ['queue = ?', 'n < ?'];
  const values: unknown[] = [queue, before];
  if (status.length > 0) {
    conditions.push('status IN (?)');
    values.push(status);
  }
  if (request !== undefined) {
    conditions.push('n IN (SELECT build FROM build_requests WHERE queue = ? AND request = ?)');
    values.push(queue, request);
  }
  return builds.select(db, `WHERE ${conditions.join(' AND ')} ORDER BY n DESC LIMIT ?`, [...values, count]);
}

async function takeReport(
  repository: Repository,
  build: BuildRow,
  { status, url }: BuildReport,
): Promise<void> {
  const { db, queue, config } = repository;
  if (!config.build.external || !build.ref) {
    throw new UserError('wrong-state', `Build ${build.n} is not one that outside CI reports on.`);
  }
  const link = url ? { url } : {};
  // A build that CI dropped by itself says nothing about the change, and is planned again.
  if (status !== 'running') return recordResult(repository, build.n, { status, ...link });

  await withQueueLock(db, queue, async ({ tx }) => {
    const stored = await builds.get(tx, queue, build.n);
    if (stored.status !== 'running') return;
    if (url) await builds.update(tx, stored, link);
    await signalBuild(tx, stored);
  });
}

export const buildRoutes: Routes = (api, context) => {
  async function buildAt({ queue, id }: z.infer<typeof BuildKey>): Promise<BuildRow> {
    const { db } = repositoryNamed(context, queue);
    return found(await builds.find(db, queue, id), `build ${id} in ${queue}`);
  }

  api.get(
    BUILDS,
    {
      config: { role: 'read' },
      schema: {
        summary: 'List builds, newest first',
        params: InQueue,
        querystring: Filter,
        response: { 200: pageSchema(BuildView) },
      },
    },
    async ({ params, query }) => {
      const repository = repositoryNamed(context, params.queue);
      const page = await readPage<BuildRow>(
        query,
        ({ n }) => n,
        (before, count) => listBuilds(repository, query, before, count),
      );
      return { ...page, items: page.items.map(buildView) };
    },
  );

  api.get(
    `${BUILDS}/:id`,
    {
      config: { role: 'read' },
      schema: { summary: 'Read a build', params: BuildKey, response: { 200: BuildView } },
    },
    async ({ params }) => buildView(await buildAt(params)),
  );

  api.get(
    `${BUILDS}/:id/log`,
    {
      config: { role: 'read' },
      schema: {
        summary: "Read part of a build's log",
        params: BuildKey,
        querystring: z.object({
          offset: z.coerce.number().int().default(0).describe('A byte; negative counts from the end'),
        }),
        response: { 200: LogView },
      },
    },
    async ({ params, query }) => {
      // The status first: a build's log is whole before it ends.
      const { queue, n, status } = await buildAt(params);
      const { atEnd, ...part } = await readLog(context.db, queue, buildRun(n), query.offset);
      return { ...part, finished: atEnd && !holdsSlot(status) };
    },
  );

  api.post(
    `${BUILDS}/:id/result`,
    {
      config: { role: 'ci' },
      schema: {
        summary: 'Report on an external build; the first result stands',
        params: BuildKey,
        body: BuildReport,
        response: { 200: BuildView },
      },
    },
    async ({ params, body }) => {
      await takeReport(repositoryNamed(context, params.queue), await buildAt(params), body);
      return buildView(await buildAt(params));
    },
  );
};
