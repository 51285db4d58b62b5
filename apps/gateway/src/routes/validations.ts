import { BuildReport, LogView, UserError, ValidationStatus, ValidationView } from '@landq/contracts';
import { takeReport } from '@landq/runs';
import { findValidation, listValidations, type ValidationRow } from '@landq/storage';
import { hasVerify, validationsOf, validationView } from '@landq/stovepipe';
import type { z } from 'zod';
import {
  found,
  InQueue,
  Numbered,
  pageSchema,
  Paging,
  readPage,
  queueNamed,
  type Routes,
  wordsOf,
} from '../route';
import { LogQuery, readRunLog } from '../run-log';

const VALIDATIONS = '/v1/queues/:queue/validations';

export const validationRoutes: Routes = (api, context) => {
  const { db } = context;
  async function validationAt({ queue, n }: z.infer<typeof Numbered>): Promise<ValidationRow> {
    queueNamed(context, queue);
    return found(await findValidation(db, queue, n), `validation ${n} in ${queue}`);
  }

  api.get(
    VALIDATIONS,
    {
      config: { role: 'read' },
      schema: {
        summary: "List stovepipe's validations, newest first",
        params: InQueue,
        querystring: Paging.extend({ status: wordsOf(ValidationStatus) }),
        response: { 200: pageSchema(ValidationView) },
      },
    },
    async ({ params, query }) => {
      const { queue } = queueNamed(context, params.queue);
      const page = await readPage(
        query,
        (range) => listValidations(db, queue, query.status, range),
        ({ n }) => n,
      );
      return { ...page, items: page.items.map(validationView) };
    },
  );

  api.get(
    `${VALIDATIONS}/:n`,
    {
      config: { role: 'read' },
      schema: { summary: 'Read a validation', params: Numbered, response: { 200: ValidationView } },
    },
    async ({ params }) => validationView(await validationAt(params)),
  );

  api.get(
    `${VALIDATIONS}/:n/log`,
    {
      config: { role: 'read' },
      schema: {
        summary: "Read part of a validation's log",
        params: Numbered,
        querystring: LogQuery,
        response: { 200: LogView },
      },
    },
    async ({ params, query }) => readRunLog(db, 'validation', await validationAt(params), query.offset),
  );

  api.post(
    `${VALIDATIONS}/:n/result`,
    {
      config: { role: 'ci' },
      schema: {
        summary: 'Report on an external validation; the first result stands',
        params: Numbered,
        body: BuildReport,
        response: { 200: ValidationView },
      },
    },
    async ({ params, body }) => {
      const queueContext = queueNamed(context, params.queue);
      const run = await validationAt(params);
      if (!hasVerify(queueContext) || !(await takeReport(validationsOf(queueContext), run, body))) {
        throw new UserError('wrong-state', `Validation ${run.n} is not one that outside CI reports on.`);
      }
      return validationView(await validationAt(params));
    },
  );
};
