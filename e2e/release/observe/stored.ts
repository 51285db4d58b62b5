import { AccessClient, call, type QueueClient } from '@landq/client';
import type { Page, QueueEvent, RequestView, StatsView } from '@landq/contracts';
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

async function readQueue(api: QueueClient): Promise<Facts> {
  const facts: Facts = { queue: await api.read(), events: await eventsOf(api, 0) };
  for (const path of ['/verify', '/green', '/messages', '/dead-letters', '/verdicts']) {
    facts[path] = await api.call(path, { query: { limit: 500 } });
  }
  for (const request of await listOf<RequestView>(api, '/requests')) {
    const builds = (await api.buildsFor(request.id)).map(({ id }) => id);
    // The forecast counts from the present moment.
    facts[request.id] = { ...request, expectedAt: request.expectedAt && 'TIME', builds };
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
      facts[`${agentId} conversation`] = await rpc.call('agent.getConversation', { agentId, limit: 200 });
    }
  }
  rpc.close();
  return facts;
}

async function readAccess(
  { connection }: Site,
  { tokens, session, code }: Manifest['secrets'],
): Promise<Facts> {
  // The list comes first, since using a token changes its row.
  const facts: Facts = { tokens: await call(connection, '/v1/tokens') };
  const signedIn = await new AccessClient(connection).signIn(code);
  for (const [name, token] of Object.entries({ ...tokens, session, code: signedIn.token })) {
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
  facts['green in web'] = await site.api('main').call('/green', { query: { scope: 'web' } });
  return facts;
}
