import { BuildReport, LogView, UserError, ValidationStatus, ValidationView } from '@landq/contracts';
import { readLog, withQueueLock } from '@landq/storage';
import {
  endValidation,
  isVerified,
  openPipe,
  type ValidationRow,
  validationRun,
  validations,
  validationView,
} from '@landq/stovepipe';
import type { Repository } from '@landq/worker';
import { z } from 'zod';
import {
  found,
  InQueue,
  Numbered,
  pageSchema,
  Paging,
  readPage,
  repositoryNamed,
  type Routes,
  wordsOf,
} from '../route';

const VALIDATIONS = '/v1/queues/:queue/validations';

async function takeReport(
  { db, queue, config }: Repository,
  run: ValidationRow,
  { status, url }: BuildReport,
): Promise<void> {
  if (!isVerified(config) || run.deadline === null) {
    throw new UserError('wrong-state', `Validation ${run.n} is not one that outside CI reports on.`);
  }
  const link = url ? { url } : {};
  if (status !== 'running') {
    await withQueueLock(db, queue, async (locked) =>
      endValidation(await openPipe(locked, config), run.n, { status, ...link }),
    );
  } else if (url && run.endedAt === null) {
    await validations.update(db, run, link);
  }
}

export const validationRoutes: Routes = (api, context) => {
  const { db } = context;
  async function validationAt({ queue, n }: z.infer<typeof Numbered>): Promise<ValidationRow> {
    repositoryNamed(context, queue);
    return found(await validations.find(db, queue, n), `validation ${n} in ${queue}`);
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
      const { queue } = repositoryNamed(context, params.queue);
      const statuses = query.status.length > 0 ? query.status : ValidationStatus.options;
      const clause = 'WHERE queue = ? AND status IN (?) AND n < ? ORDER BY n DESC LIMIT ?';
      const page = await readPage<ValidationRow>(
        query,
        ({ n }) => n,
        (before, count) => validations.select(db, clause, [queue, statuses, before, count]),
      );
      return { ...page, items: page.items.map(validationView) };
    },
  );

  api.get(
    `${VALIDATIONS}/:n/log`,
    {
      config: { role: 'read' },
      schema: {
        summary: "Read part of a validation's log",
        params: Numbered,
        querystring: z.object({ offset: z.coerce.number().int().default(0) }),
        response: { 200: LogView },
      },
    },
    async ({ params, query }) => {
      const { queue, n, endedAt } = await validationAt(params);
      const { atEnd, ...part } = await readLog(db, queue, validationRun(n), query.offset);
      return { ...part, finished: atEnd && endedAt !== null };
    },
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
      await takeReport(repositoryNamed(context, params.queue), await validationAt(params), body);
      return validationView(await validationAt(params));
    },
  );
};
