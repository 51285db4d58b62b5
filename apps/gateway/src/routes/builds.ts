import { BuildReport, BuildStatus, BuildView, JobView, LogView, UserError } from '@landq/contracts';
import { buildsOf, buildView } from '@landq/queue';
import { type BuildWithJobs, jobView, readBuildLog, readJobLog, takeReport, withJobs } from '@landq/runs';
import { type BuildKind, findBuild, findJob, findJobs, type JobRow, listBuilds } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import {
  byNumber,
  found,
  InQueue,
  LogQuery,
  pageSchema,
  Paging,
  readPage,
  type Routes,
  Whole,
  wordsOf,
} from '../route';

const BUILDS = '/v1/queues/:queue/builds';
export const JOBS = '/v1/queues/:queue/jobs';
export const WithId = InQueue.extend({ id: Whole });
const Filter = Paging.extend({
  status: wordsOf(BuildStatus),
  request: Whole.optional().describe('Only the builds that vouch for the request with this number'),
});

export async function buildAt(
  { db, queue }: QueueContext,
  n: number,
  kind: BuildKind = 'build',
): Promise<BuildWithJobs> {
  const build = found(await findBuild(db, queue, n, kind), `${kind} ${n} in ${queue}`);
  return { build, jobs: await findJobs(db, queue, build.jobs) };
}

export const jobAt = async ({ db, queue }: QueueContext, n: number): Promise<JobRow> =>
  found(await findJob(db, queue, n), `job ${n} in ${queue}`);

export const buildRoutes: Routes = (api) => {
  api.get(BUILDS, {
    config: { role: 'read' },
    schema: {
      summary: 'List builds, newest first',
      querystring: Filter,
      response: { 200: pageSchema(BuildView) },
    },
    async handler({ queueContext: { db, queue }, query }) {
      const page = await readPage(query, (range) => listBuilds(db, queue, query, range), byNumber);
      return { ...page, items: (await withJobs(db, page.items)).map(buildView) };
    },
  });

  api.get(`${BUILDS}/:id`, {
    config: { role: 'read' },
    schema: { summary: 'Read a build', params: WithId, response: { 200: BuildView } },
    handler: async ({ queueContext, params }) => buildView(await buildAt(queueContext, params.id)),
  });

  api.get(`${BUILDS}/:id/log`, {
    config: { role: 'read' },
    schema: {
      summary: "Read part of a build's log, which is its jobs' logs with the failed ones last",
      params: WithId,
      querystring: LogQuery,
      response: { 200: LogView },
    },
    handler: async ({ queueContext, params, query }) =>
      readBuildLog(queueContext.db, await buildAt(queueContext, params.id), query.offset),
  });

  api.post(`${BUILDS}/:id/result`, {
    config: { role: 'ci' },
    schema: {
      summary: 'Report on an external build; the first result stands',
      params: WithId,
      body: BuildReport,
      response: { 200: BuildView },
    },
    async handler({ queueContext, params: { id }, body }) {
      if (!(await takeReport(buildsOf(queueContext), await buildAt(queueContext, id), body)))
        throw new UserError('wrong-state', `Build ${id} is not one that outside CI reports on.`);
      return buildView(await buildAt(queueContext, id));
    },
  });

  api.get(`${JOBS}/:id`, {
    config: { role: 'read' },
    schema: { summary: 'Read a job', params: WithId, response: { 200: JobView } },
    handler: async ({ queueContext, params }) => jobView(await jobAt(queueContext, params.id)),
  });

  api.get(`${JOBS}/:id/log`, {
    config: { role: 'read' },
    schema: {
      summary: "Read part of a job's log",
      params: WithId,
      querystring: LogQuery,
      response: { 200: LogView },
    },
    handler: async ({ queueContext, params, query }) =>
      readJobLog(queueContext.db, await jobAt(queueContext, params.id), query.offset),
  });
};
