import {
  BuildReport,
  BuildStatus,
  BuildView,
  JobView,
  LogView,
  requestId,
  SlotView,
  UserError,
} from '@landq/contracts';
import { buildsOf, buildView } from '@landq/queue';
import {
  type BuildWithJobs,
  jobThatRan,
  jobView,
  readBuildLog,
  readJobLog,
  takeReport,
  withJobs,
} from '@landq/runs';
import {
  type BuildKind,
  findBuild,
  findBuilds,
  findJob,
  findJobs,
  type JobRow,
  listBuilds,
  listJobsInSlots,
} from '@landq/storage';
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

  api.get('/v1/queues/:queue/slots', {
    config: { role: 'read' },
    schema: {
      summary: 'List the jobs that hold a slot, oldest first and all in one page',
      response: { 200: pageSchema(SlotView) },
    },
    async handler({ queueContext: { db, queue } }) {
      const jobs = await listJobsInSlots(db, 'build', queue);
      const builds = await findBuilds(db, queue, [...new Set(jobs.map(({ build }) => build))]);
      const items = jobs.map((job) => ({
        ...jobView(job),
        build: job.build,
        requests: (builds.get(job.build)?.batches ?? []).map((n) => requestId(queue, n)),
        try: job.tryN ?? undefined,
      }));
      return { items, nextCursor: null };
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
      summary: "Read part of a job's log, or of the job's whose result it reused",
      params: WithId,
      querystring: LogQuery,
      response: { 200: LogView },
    },
    handler: async ({ queueContext, params, query }) =>
      readJobLog(
        queueContext.db,
        await jobThatRan(queueContext.db, await jobAt(queueContext, params.id)),
        query.offset,
      ),
  });
};
