import type { Readable } from 'node:stream';
import { LIMITS, NewQuarantine, ReportsView, TestState, TestView, UserError, Why } from '@landq/contracts';
import { buildsOf, rankedTests } from '@landq/queue';
import { noteRefusedReport, type JobOwner, takeTestReport, whoTakesReports } from '@landq/runs';
import { type BuildRow, findBuild, withQueueLock } from '@landq/storage';
import { hasVerify, validationsOf } from '@landq/stovepipe';
import type { Context } from '@landq/worker';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { liftQuarantine, quarantineTest } from '../controls/quarantine';
import {
  type Api,
  found,
  InQueue,
  Numbered,
  pageSchema,
  Paging,
  queueNamed,
  type Routes,
  Whole,
  wordsOf,
} from '../route';

const QUEUE = '/v1/queues/:queue';

const ReportQuery = z.object({
  job: z.string().optional().describe("The job's name, if the build has several checks"),
});

/** The body of these routes is read as it arrives, since a report may be far larger than any other body. */
function addReportRoutes(api: Api, context: Context): void {
  api.removeAllContentTypeParsers();
  api.addContentTypeParser('*', (_, body, done) => done(null, body));

  async function take(
    owner: JobOwner,
    build: BuildRow,
    { body, headers, query }: FastifyRequest,
  ): Promise<ReportsView> {
    const job = await whoTakesReports(owner, build, ReportQuery.parse(query).job);
    if (headers['content-type']?.startsWith('multipart/'))
      throw new UserError(
        'invalid',
        'Send the XML itself as the body, as with: curl --data-binary @junit.xml',
      );
    if (Number(headers['content-length']) > LIMITS.reportBytes) {
      await noteRefusedReport(owner, job, 'a posted report is over the limit of 100 MiB');
      throw new UserError('too-large', 'The report is over the limit of 100 MiB.');
    }
    if (!body) throw new UserError('invalid', 'The body is empty. Send a JUnit XML file.');
    // The connection must stay open after a flaw in the report, so that the refusal can be sent.
    return takeTestReport(owner, job, (body as Readable).iterator({ destroyOnReturn: false })).finally(() =>
      (body as Readable).resume(),
    );
  }
  const describe = (what: string) => ({
    summary: `Add a JUnit XML report to a ${what} on outside CI, before its result`,
    querystring: ReportQuery,
    response: { 200: ReportsView },
  });

  api.post(
    `${QUEUE}/builds/:id/reports`,
    { config: { role: 'ci' }, schema: { ...describe('build'), params: InQueue.extend({ id: Whole }) } },
    async (request) => {
      const { queue, id } = request.params;
      const owner = buildsOf(queueNamed(context, queue));
      return take(owner, found(await findBuild(context.db, queue, id), `build ${id} in ${queue}`), request);
    },
  );

  api.post(
    `${QUEUE}/validations/:n/reports`,
    { config: { role: 'ci' }, schema: { ...describe('validation'), params: Numbered } },
    async (request) => {
      const { queue, n } = request.params;
      const queueContext = queueNamed(context, queue);
      if (!hasVerify(queueContext)) throw new UserError('wrong-state', `The queue ${queue} has no "verify".`);
      const run = found(await findBuild(context.db, queue, n, 'validation'), `validation ${n} in ${queue}`);
      return take(validationsOf(queueContext), run, request);
    },
  );
}

export const testRoutes: Routes = async (api, context) => {
  await api.register(async (scope) => addReportRoutes(scope.withTypeProvider(), context));

  api.get(
    `${QUEUE}/tests`,
    {
      config: { role: 'read' },
      schema: {
        summary: 'List the tests that have failed or are quarantined, the costliest first',
        params: InQueue,
        querystring: Paging.extend({ state: wordsOf(TestState) }),
        response: { 200: pageSchema(TestView) },
      },
    },
    async ({ params, query: { state: states, limit, cursor = 0 } }) => {
      const all = await rankedTests(queueNamed(context, params.queue));
      const tests = all.filter(({ state }) => states.length === 0 || states.includes(state));
      const end = cursor + limit;
      return { items: tests.slice(cursor, end), nextCursor: end < tests.length ? String(end) : null };
    },
  );

  api.post(
    `${QUEUE}/quarantines`,
    {
      config: { role: 'admin' },
      schema: {
        summary: 'Quarantine a test: builds are told to leave it out',
        params: InQueue,
        body: NewQuarantine,
        response: { 201: TestView },
      },
    },
    async ({ params, body, actor }, reply) => {
      const { db, queue } = queueNamed(context, params.queue);
      return reply
        .status(201)
        .send(await withQueueLock(db, queue, (locked) => quarantineTest(locked, body, actor)));
    },
  );

  api.delete(
    `${QUEUE}/quarantines`,
    {
      config: { role: 'admin' },
      schema: {
        summary: "End a test's quarantine",
        params: InQueue,
        querystring: z.object({ test: NewQuarantine.shape.test, reason: Why.optional() }),
        response: { 200: TestView },
      },
    },
    ({ params, query, actor }) => {
      const { db, queue } = queueNamed(context, params.queue);
      return withQueueLock(db, queue, (locked) =>
        liftQuarantine(locked, query.test, { actor, reason: query.reason }),
      );
    },
  );
};
