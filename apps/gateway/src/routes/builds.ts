import { BuildReport, BuildStatus, BuildView, LogView, UserError } from '@landq/contracts';
import { buildsOf, buildView } from '@landq/queue';
import { takeReport } from '@landq/runs';
import { type BuildRow, findBuild, listBuilds } from '@landq/storage';
import type { z } from 'zod';
import {
  found,
  InQueue,
  pageSchema,
  Paging,
  readPage,
  queueNamed,
  type Routes,
  Whole,
  wordsOf,
} from '../route';
import { LogQuery, readRunLog } from '../run-log';

const BUILDS = '/v1/queues/:queue/builds';
const BuildKey = InQueue.extend({ id: Whole });
const Filter = Paging.extend({
  status: wordsOf(BuildStatus),
  request: Whole.optional().describe('Only the builds that vouch for the request with this number'),
});

export const buildRoutes: Routes = (api, context) => {
  async function buildAt({ queue, id }: z.infer<typeof BuildKey>): Promise<BuildRow> {
    const { db } = queueNamed(context, queue);
    return found(await findBuild(db, queue, id), `build ${id} in ${queue}`);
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
      const { db, queue } = queueNamed(context, params.queue);
      const page = await readPage(
        query,
        (range) => listBuilds(db, queue, query, range),
        ({ n }) => n,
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
        querystring: LogQuery,
        response: { 200: LogView },
      },
    },
    async ({ params, query }) => readRunLog(context.db, 'build', await buildAt(params), query.offset),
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
      const owner = buildsOf(queueNamed(context, params.queue));
      if (!(await takeReport(owner, await buildAt(params), body))) {
        throw new UserError('wrong-state', `Build ${params.id} is not one that outside CI reports on.`);
      }
      return buildView(await buildAt(params));
    },
  );
};
