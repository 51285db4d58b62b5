import { isFinal, requestId, RequestStatus, RequestView, Submission, UserError } from '@landq/contracts';
import { cancel, fullRequestView, requestView, requestViews, submit } from '@landq/queue';
import { findRequest, listRequests, type RequestRow } from '@landq/storage';
import { type Context, follow } from '@landq/worker';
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

const CONCLUDE_WAIT_MS = 2_000;
const REQUESTS = '/v1/queues/:queue/requests';

async function requestAt({ db }: Context, { queue, n }: { queue: string; n: number }): Promise<RequestRow> {
  return found(await findRequest(db, queue, n), `request ${requestId(queue, n)}`);
}

/** `conclude` sets the final status a moment after the cancel. Waiting for it lets the caller see it in the reply. */
async function onceConcluded(context: Context, key: { queue: string; n: number }): Promise<RequestRow> {
  const changes = follow(context, key.queue, AbortSignal.timeout(CONCLUDE_WAIT_MS));
  try {
    for (;;) {
      const { done } = await changes.next();
      const request = await requestAt(context, key);
      if (done || !request.ending || isFinal(request.status)) return request;
    }
  } finally {
    await changes.return(undefined);
  }
}

export const requestRoutes: Routes = (api, context) => {
  const accepted = { 200: RequestView, 201: RequestView };

  api.post(
    REQUESTS,
    {
      config: { role: 'submit' },
      schema: { summary: 'Submit changes', params: InQueue, body: Submission, response: accepted },
    },
    async ({ params, body, actor }, reply) => {
      const repository = repositoryNamed(context, params.queue);
      const { request, created } = await submit(repository, body, actor);
      return created ? reply.status(201).send(requestView(request)) : fullRequestView(repository, request);
    },
  );

  api.get(
    REQUESTS,
    {
      config: { role: 'read' },
      schema: {
        summary: 'List requests, newest first',
        params: InQueue,
        querystring: Paging.extend({ status: wordsOf(RequestStatus) }),
        response: { 200: pageSchema(RequestView) },
      },
    },
    async ({ params: { queue }, query }) => {
      const repository = repositoryNamed(context, queue);
      const page = await readPage(
        query,
        (range) => listRequests(context.db, queue, query.status, range),
        ({ n }) => n,
      );
      return { ...page, items: await requestViews(repository, page.items) };
    },
  );

  api.get(
    `${REQUESTS}/:n`,
    {
      config: { role: 'read' },
      schema: { summary: 'Read a request', params: Numbered, response: { 200: RequestView } },
    },
    async ({ params }) =>
      fullRequestView(repositoryNamed(context, params.queue), await requestAt(context, params)),
  );

  api.post(
    `${REQUESTS}/:n/cancel`,
    {
      config: { role: 'submit' },
      schema: {
        summary: 'Cancel a request; a push already under way wins',
        params: Numbered,
        response: { 200: RequestView },
      },
    },
    async ({ params, actor }) => {
      const repository = repositoryNamed(context, params.queue);
      await cancel(repository, (await requestAt(context, params)).n, actor);
      return fullRequestView(repository, await onceConcluded(context, params));
    },
  );

  api.post(
    `${REQUESTS}/:n/retry`,
    {
      config: { role: 'submit' },
      schema: {
        summary: "Submit an ended request's changes again, as they stand now",
        params: Numbered,
        response: accepted,
      },
    },
    async ({ params, actor }, reply) => {
      const repository = repositoryNamed(context, params.queue);
      const { status, changes, strategy, priority, metadata, agentId } = await requestAt(context, params);
      if (!isFinal(status) || status === 'landed') {
        throw new UserError(
          'wrong-state',
          `${requestId(params.queue, params.n)} is ${status}, so there is nothing to retry.`,
        );
      }
      const again = {
        changes: changes.map(({ ref }) => ref),
        strategy,
        priority,
        metadata: metadata ?? undefined,
        agentId: agentId ?? undefined,
      };
      const { request, created } = await submit(repository, again, actor);
      return reply.status(created ? 201 : 200).send(await fullRequestView(repository, request));
    },
  );
};
