import { UserError, VerdictView, VerifyView } from '@landq/contracts';
import { findScopeHistory, findStovepipe, listVerdicts } from '@landq/storage';
import { isVerified, lastGreenIn, scopeNames, verdictView } from '@landq/stovepipe';
import type { QueueContext } from '@landq/worker';
import { z } from 'zod';
import { byNumber, mapPage, pageSchema, Paging, readPage, type Routes } from '../route';
import { validationRoutes } from './validations';

const QUEUE = '/v1/queues/:queue';

/** A misspelt scope has never failed, so it would read as green at a red commit. */
async function isKnownScope({ db, queue, config }: QueueContext, scope: string): Promise<boolean> {
  const names = scopeNames(config);
  if (names.length === 0) return (await findScopeHistory(db, queue, [scope])).length > 0;
  if (names.includes(scope)) return true;
  throw new UserError(
    'not-found',
    `There is no scope named ${JSON.stringify(scope)}. The scopes are: ${names.join(', ')}.`,
  );
}

async function lastGreen(queueContext: QueueContext, scope?: string): Promise<string | null> {
  const { db, queue } = queueContext;
  const state = await findStovepipe(db, queue);
  if (!state) return null;
  return scope && scope !== '*' && (await isKnownScope(queueContext, scope))
    ? lastGreenIn(db, state, scope)
    : state.green;
}

async function verifyView({ db, queue, config }: QueueContext): Promise<VerifyView> {
  const state = await findStovepipe(db, queue);
  const ref = config.verify?.promote;
  return {
    enabled: isVerified(config),
    green: state?.green ?? null,
    head: state?.head ?? null,
    promote: ref ? { ref, waitingOn: state?.promoteNote ?? null } : null,
  };
}

export const greenRoutes: Routes = async (api, context) => {
  await validationRoutes(api, context);

  api.get(`${QUEUE}/green`, {
    config: { role: 'read' },
    schema: {
      summary: 'The last green commit, of the whole repository or of one scope',
      querystring: z.object({ scope: z.string().max(200).optional() }),
      response: { 200: z.object({ sha: z.string().nullable() }) },
    },
    handler: async ({ queueContext, query }) => ({ sha: await lastGreen(queueContext, query.scope) }),
  });

  api.get(`${QUEUE}/verify`, {
    config: { role: 'read' },
    schema: { summary: 'Where stovepipe stands', response: { 200: VerifyView } },
    handler: ({ queueContext }) => verifyView(queueContext),
  });

  api.get(`${QUEUE}/verdicts`, {
    config: { role: 'read' },
    schema: {
      summary: 'List verdicts, newest commit first',
      querystring: Paging,
      response: { 200: pageSchema(VerdictView) },
    },
    async handler({ queueContext: { db, queue }, query }) {
      const page = await readPage(query, (range) => listVerdicts(db, queue, range), byNumber);
      return mapPage(page, (commit) => verdictView(db, commit));
    },
  });
};
