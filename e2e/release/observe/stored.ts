import { AccessClient, ApiError, call, type QueueClient, reloadConfig } from '@landq/client';
import type { Page, QueueEvent, RequestView, StatsView, TryView } from '@landq/contracts';
import { openRpc } from '../../agents/support';
import type { Facts, Manifest } from '../support/pin';
import type { Site } from '../support/site';

export const listOf = async <Item>(api: QueueClient, path: string): Promise<Item[]> =>
  (await api.call<Page<Item>>(path, { query: { limit: 500 } })).items.reverse();

/** The events after the one with the ID `after`, up to the latest. */
export async function eventsOf(api: QueueClient, after: number): Promise<QueueEvent[]> {
  const { lastEventId } = await api.read();
  const events: QueueEvent[] = [];
  if (lastEventId === after) return events;
  for await (const event of api.events(after)) {
    events.push(event);
    if (event.id >= lastEventId) break;
  }
  return events;
}

/** No route lists tries, but their numbers have no gaps. */
export async function triesOf(api: QueueClient): Promise<TryView[]> {
  const tries: TryView[] = [];
  try {
    for (;;) tries.push(await api.try(tries.length + 1));
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return tries;
    throw error;
  }
}

async function readSearches(api: QueueClient): Promise<Facts> {
  const facts: Facts = {};
  for (const query of [
    { search: 'squashed' },
    { search: 'revert' },
    { search: 'land' },
    { author: 'alice' },
  ]) {
    facts[JSON.stringify(query)] = (await api.requests(query)).items.map(({ id }) => id);
  }
  return facts;
}

async function readQueue(api: QueueClient): Promise<Facts> {
  const facts: Facts = { queue: await api.read(), events: await eventsOf(api, 0) };
  for (const path of [
    '/verify',
    '/green',
    '/messages',
    '/dead-letters',
    '/verdicts',
    '/activity',
    '/freezes',
    '/tests',
  ]) {
    facts[path] = await api.call(path, { query: { limit: 500 } });
  }
  for (const view of await triesOf(api)) facts[`/tries/${view.id}`] = view;
  facts.searches = await readSearches(api);
  for (const request of await listOf<RequestView>(api, '/requests')) {
    const builds = (await api.buildsFor(request.id)).map(({ id }) => id);
    // The forecast counts from the present moment, and the wait of a request in flight counts up to it.
    const waited = request.reason ? request.waited : undefined;
    facts[request.id] = { ...request, expectedAt: request.expectedAt && 'TIME', waited, builds };
  }
  for (const path of ['/builds', '/validations']) {
    for (const run of await listOf<{ id: number }>(api, path)) {
      facts[`${path}/${run.id}`] = { ...run, log: await api.call(`${path}/${run.id}/log`) };
    }
  }
  const { total, rejections } = await api.call<StatsView>('/stats', { query: { period: '7d' } });
  facts['/stats'] = { total: { ...total, from: 'TIME', to: 'TIME' }, rejections };
  return facts;
}

async function readAgents({ connection, queues }: Site): Promise<Facts> {
  const facts: Facts = {};
  const rpc = await openRpc(connection);
  for (const workspaceId of queues) {
    for (const agent of (await rpc.call('agent.list', { workspaceId })).agents) {
      const agentId = agent.id;
      facts[agentId] = agent;
      facts[`${agentId} queue`] = await rpc.call('agent.getQueue', { agentId });
      facts[`${agentId} reply`] = await rpc.call('agent.getReply', { agentId });
      facts[`${agentId} conversation`] = await rpc.call('agent.getConversation', { agentId, limit: 200 });
    }
  }
  rpc.close();
  return facts;
}

async function readAccess(
  { connection }: Site,
  { code, tokens, ...sessions }: Manifest['secrets'],
): Promise<Facts> {
  // The list comes first, since using a token changes its row.
  const facts: Facts = { tokens: await call(connection, '/v1/tokens') };
  const signedIn = await new AccessClient(connection).signIn(code);
  for (const [name, token] of Object.entries({ ...tokens, ...sessions, code: signedIn.token })) {
    facts[`caller by ${name}`] = await call({ ...connection, token }, '/v1/session');
  }
  return facts;
}

/** Everything that the API can say about what is stored. No worker may be running. */
export async function readStored(site: Site, { secrets }: Manifest): Promise<Facts> {
  const facts = { ...(await readAccess(site, secrets)), ...(await readAgents(site)) };
  for (const queue of site.queues) {
    for (const [name, fact] of Object.entries(await readQueue(site.api(queue)))) {
      facts[name.startsWith(queue) ? name : `${queue} ${name}`] = fact;
    }
  }
  const { version, changes } = await reloadConfig(site.connection, { dryRun: true });
  facts['config in force'] = { version, changes };
  facts['green in web'] = await site.api('main').call('/green', { query: { scope: 'web' } });
  return facts;
}
