import {
  isFinal,
  LIMITS,
  Priority,
  requestId,
  RequestStatus,
  RequestView,
  Submission,
  Why,
  WithReason,
} from '@landq/contracts';
import { cursorOf, searchRequests } from '@landq/insights';
import { retry, revert, submit } from '@landq/intake';
import {
  cancel,
  dismissRequest,
  fullRequestView,
  requestView,
  requestViews,
  setPriority,
} from '@landq/queue';
import { findRequest, listRequests, type RequestRow, withQueueLock } from '@landq/storage';
import { type Context, follow, type QueueContext } from '@landq/worker';
import { z } from 'zod';
import { requireMergeRight } from '../auth';
import { byNumber, found, Numbered, pageSchema, Paging, readPage, type Routes, wordsOf } from '../route';

const CONCLUDE_WAIT_MS = 2_000;
const REQUESTS = '/v1/queues/:queue/requests';
const SearchText = z
  .string()
  .max(LIMITS.searchLength, `is over the limit of ${LIMITS.searchLength} characters`)
  .optional();

async function requestAt({ db, queue }: QueueContext, n: number): Promise<RequestRow> {
  return found(await findRequest(db, queue, n), `request ${requestId(queue, n)}`);
}

/** `conclude` sets the final status a moment after the cancel. Waiting for it lets the caller see it in the reply. */
async function onceConcluded(context: Context, queueContext: QueueContext, n: number): Promise<RequestRow> {
  const changes = follow(context, queueContext.queue, AbortSignal.timeout(CONCLUDE_WAIT_MS));
  try {
    for (;;) {
      const { done } = await changes.next();
      const request = await requestAt(queueContext, n);
      if (done || !request.ending || isFinal(request.status)) return request;
    }
  } finally {
    await changes.return(undefined);
  }
}

export const requestRoutes: Routes = (api, context) => {
  const accepted = { 200: RequestView, 201: RequestView };

  api.post(REQUESTS, {
    config: { role: 'submit' },
    preHandler: requireMergeRight(context),
    schema: { summary: 'Submit changes', body: Submission, response: accepted },
    async handler({ queueContext, body, actor }, reply) {
      const { request, created } = await submit(queueContext, body, actor);
      return created ? reply.status(201).send(requestView(request)) : fullRequestView(queueContext, request);
    },
  });

  api.get(REQUESTS, {
    config: { role: 'read' },
    schema: {
      summary: 'List requests, newest first',
      querystring: Paging.extend({
        status: wordsOf(RequestStatus),
        author: SearchText.describe('Who submitted it, opened its pull request or wrote its commits'),
        search: SearchText.describe(
          'Words of its names or people, its ID, a commit, or a pull request such as #12',
        ),
        needs: z.enum(['owner']).optional().describe('Only those with `needsOwner`'),
        sort: z
          .enum(['ended'])
          .optional()
          .describe('Those in flight, then the others by when they ended. A search is always in this order'),
      }),
      response: { 200: pageSchema(RequestView) },
    },
    async handler({ queueContext, query }) {
      const { db, queue } = queueContext;
      const page = await (query.sort || query.author || query.search || query.needs
        ? readPage(query, (range) => searchRequests(db, queue, query, range), cursorOf)
        : readPage(query, (range) => listRequests(db, queue, query.status, range), byNumber));
      return { ...page, items: await requestViews(queueContext, page.items) };
    },
  });

  api.get(`${REQUESTS}/:n`, {
    config: { role: 'read' },
    schema: { summary: 'Read a request', params: Numbered, response: { 200: RequestView } },
    handler: async ({ queueContext, params: { n } }) =>
      fullRequestView(queueContext, await requestAt(queueContext, n)),
  });

  api.post(`${REQUESTS}/:n/cancel`, {
    config: { role: 'submit' },
    schema: {
      summary: 'Cancel a request; a push already under way wins',
      params: Numbered,
      body: WithReason,
      response: { 200: RequestView },
    },
    async handler({ queueContext, params: { n }, body, actor }) {
      await cancel(queueContext, (await requestAt(queueContext, n)).n, actor, body?.reason);
      return fullRequestView(queueContext, await onceConcluded(context, queueContext, n));
    },
  });

  api.post(`${REQUESTS}/:n/dismiss`, {
    config: { role: 'submit' },
    schema: {
      summary: 'Give up a request that failed, so that it no longer needs its owner',
      params: Numbered,
      body: WithReason,
      response: { 200: RequestView },
    },
    async handler({ queueContext, params: { n }, body, actor }) {
      const { queue } = await requestAt(queueContext, n);
      await withQueueLock(context.db, queue, (locked) => dismissRequest(locked, n, { ...body, actor }));
      return fullRequestView(queueContext, await requestAt(queueContext, n));
    },
  });

  api.post(`${REQUESTS}/:n/retry`, {
    config: { role: 'submit' },
    preHandler: requireMergeRight(context),
    schema: {
      summary: "Submit an ended request's changes again, as they stand now",
      params: Numbered,
      body: WithReason,
      response: accepted,
    },
    async handler({ queueContext, params: { n }, body, actor }, reply) {
      const ended = await requestAt(queueContext, n);
      const { request, created } = await retry(queueContext, ended, { ...body, actor });
      return reply.status(created ? 201 : 200).send(await fullRequestView(queueContext, request));
    },
  });

  api.patch(`${REQUESTS}/:n`, {
    config: { role: 'submit' },
    preHandler: requireMergeRight(context),
    schema: {
      summary: "Change a waiting request's priority",
      params: Numbered,
      body: z.strictObject({ priority: Priority, reason: Why.optional() }),
      response: { 200: RequestView },
    },
    async handler({ queueContext, params: { n }, body: { priority, reason }, actor }) {
      await setPriority(queueContext, (await requestAt(queueContext, n)).n, priority, { actor, reason });
      return fullRequestView(queueContext, await requestAt(queueContext, n));
    },
  });

  api.post(`${REQUESTS}/:n/revert`, {
    config: { role: 'submit' },
    preHandler: requireMergeRight(context),
    schema: {
      summary: 'Submit a request that undoes a landed one',
      params: Numbered,
      body: z.strictObject({ priority: Priority.optional(), reason: Why.optional() }).nullish(),
      response: accepted,
    },
    async handler({ queueContext, params: { n }, body, actor }, reply) {
      const landed = await requestAt(queueContext, n);
      const { request, created } = await revert(queueContext, { request: landed.n }, { ...body, actor });
      return reply.status(created ? 201 : 200).send(await fullRequestView(queueContext, request));
    },
  });
};
