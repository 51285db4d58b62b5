import { BuildReport, LogView, UserError, ValidationStatus, ValidationView } from '@landq/contracts';
import { readBuildLog, takeReport, withJobs } from '@landq/runs';
import { listBuilds } from '@landq/storage';
import { hasVerify, validationsOf, validationView } from '@landq/stovepipe';
import { byNumber, LogQuery, Numbered, pageSchema, Paging, readPage, type Routes, wordsOf } from '../route';
import { buildAt } from './builds';

const VALIDATIONS = '/v1/queues/:queue/validations';
const kind = 'validation';

export const validationRoutes: Routes = (api) => {
  api.get(VALIDATIONS, {
    config: { role: 'read' },
    schema: {
      summary: "List stovepipe's validations, newest first",
      querystring: Paging.extend({ status: wordsOf(ValidationStatus) }),
      response: { 200: pageSchema(ValidationView) },
    },
    async handler({ queueContext: { db, queue }, query }) {
      const page = await readPage(
        query,
        (range) => listBuilds(db, queue, { kind, status: query.status }, range),
        byNumber,
      );
      return { ...page, items: (await withJobs(db, page.items)).map(validationView) };
    },
  });

  api.get(`${VALIDATIONS}/:n`, {
    config: { role: 'read' },
    schema: { summary: 'Read a validation', params: Numbered, response: { 200: ValidationView } },
    handler: async ({ queueContext, params }) => validationView(await buildAt(queueContext, params.n, kind)),
  });

  api.get(`${VALIDATIONS}/:n/log`, {
    config: { role: 'read' },
    schema: {
      summary: "Read part of a validation's log",
      params: Numbered,
      querystring: LogQuery,
      response: { 200: LogView },
    },
    handler: async ({ queueContext, params, query }) =>
      readBuildLog(queueContext.db, await buildAt(queueContext, params.n, kind), query.offset),
  });

  api.post(`${VALIDATIONS}/:n/result`, {
    config: { role: 'ci' },
    schema: {
      summary: 'Report on an external validation; the first result stands',
      params: Numbered,
      body: BuildReport,
      response: { 200: ValidationView },
    },
    async handler({ queueContext, params: { n }, body }) {
      const validation = await buildAt(queueContext, n, kind);
      if (!hasVerify(queueContext) || !(await takeReport(validationsOf(queueContext), validation, body)))
        throw new UserError('wrong-state', `Validation ${n} is not one that outside CI reports on.`);
      return validationView(await buildAt(queueContext, n, kind));
    },
  });
};
