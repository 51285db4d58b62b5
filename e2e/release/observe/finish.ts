import type { QueueClient, RpcClient } from '@landq/client';
import {
  type BuildView,
  type MessageView,
  type RequestView,
  textOf,
  type ValidationView,
  type VerdictView,
  type VerifyView,
} from '@landq/contracts';
import { waitFor } from '@landq/testing';
import { openRpc } from '../../agents/support';
import type { Facts } from '../support/pin';
import { FORGE_QUEUE, type Site } from '../support/site';
import { shapesByType } from './shapes';
import { eventsOf, listOf, triesOf } from './stored';

export const CHECK = 'ci/test';
const OUTSIDE_QUEUE = 'outside';
const PASSED = { method: 'POST', body: { status: 'passed' } } as const;

/** What a queue had in flight before any worker started. */
interface InFlight {
  lastEventId: number;
  requests: string[];
  /** Builds that have passed, or that outside CI is running. A new version has no reason to repeat them. */
  builds: BuildView[];
  webhooks: string[];
}

const pendingIn = async (api: QueueClient): Promise<MessageView[]> =>
  (await listOf<MessageView>(api, '/messages')).filter(({ state }) => state === 'pending');

export async function readInFlight(site: Site): Promise<Map<string, InFlight>> {
  const inFlight = new Map<string, InFlight>();
  for (const api of site.queues.map(site.api)) {
    const builds = await listOf<BuildView>(api, '/builds');
    inFlight.set(api.queue, {
      lastEventId: (await api.read()).lastEventId,
      requests: (await listOf<RequestView>(api, '/requests')).flatMap(({ id, reason }) => (reason ? [] : id)),
      builds: builds.filter(({ status, ref }) => status === 'passed' || (status === 'running' && ref)),
      webhooks: (await pendingIn(api)).flatMap(({ topic, id }) => (topic === 'webhook' ? id : [])),
    });
  }
  return inFlight;
}

/** Passes whatever outside CI or the forge's checks have been asked to run. */
async function playCi(site: Site, api: QueueClient): Promise<void> {
  if (![OUTSIDE_QUEUE, FORGE_QUEUE].includes(api.queue)) return;
  for (const { id, headSha } of (await api.builds({ status: 'running,stopping' })).items) {
    if (api.queue === FORGE_QUEUE) await site.forge.check(String(headSha), CHECK, 'passed');
    else await api.call(`/builds/${id}/result`, PASSED);
  }
  for (const { id, status } of await listOf<ValidationView>(api, '/validations')) {
    if (status === 'running') await api.call(`/validations/${id}/result`, PASSED);
  }
}

async function settleQueue(site: Site, api: QueueClient): Promise<void> {
  await waitFor(`${api.queue} to finish its work`, async () => {
    await playCi(site, api);
    const { inFlight, slotsInUse } = await api.read();
    if (inFlight + slotsInUse > 0) throw new Error(JSON.stringify({ inFlight, slotsInUse }));

    if ((await triesOf(api)).some(({ endedAt }) => !endedAt)) throw new Error('A try has not ended.');

    const { enabled, green, promote } = await api.call<VerifyView>('/verify');
    const repo = site.repo(api.queue);
    if (enabled && green !== (await repo.tip())) throw new Error('The tip is not green.');
    if (promote && green !== (await repo.tip(promote.ref))) throw new Error('The tip is not promoted.');
    const running = (await listOf<ValidationView>(api, '/validations')).filter(({ endedAt }) => !endedAt);
    const left = [...running, ...(await pendingIn(api))];
    if (left.length > 0) throw new Error(JSON.stringify(left));
    return true;
  });
}

/** Does what a person would for an agent, until it has nothing left. Answers what it was told. */
async function settleAgent(rpc: RpcClient, agentId: string): Promise<unknown[]> {
  await waitFor(`${agentId} to finish its work`, async () => {
    const { queue } = await rpc.call('agent.getQueue', { agentId });
    const { agent } = await rpc.call('agent.get', { agentId });
    const messageId = agent.metadata.pendingQuestionsMessageId;
    const edited = queue.find(({ editing }) => editing);
    const permissionId = agent.pendingPermissions[0]?.id;
    if (agent.status === 'failed' || agent.hasHeldMessage) await rpc.call('agent.retry', { agentId });
    else if (permissionId) await rpc.call('agent.answerPermission', { agentId, permissionId, allow: true });
    else if (messageId) await rpc.call('agent.dismissQuestions', { agentId, messageId });
    else if (edited) {
      const edit = { messageId: edited.id, content: edited.content, editing: false };
      await rpc.call('agent.editQueuedMessage', { agentId, ...edit });
    } else if (agent.status === 'idle' && queue.length === 0) return true;
    throw new Error(JSON.stringify({ agent, queue }));
  });
  const { messages } = await rpc.call('agent.getConversation', { agentId, limit: 200 });
  const told = messages.filter(({ role }) => role === 'user');
  return told.map((row) => row.metadata?.type ?? textOf(row)).sort();
}

async function outcomesIn(site: Site, api: QueueClient, before: InFlight): Promise<Facts> {
  const facts: Facts = {};
  for (const id of before.requests) {
    const { status, reason, landedSha, receipt } = await api.request(id);
    const build = before.builds.find(({ requests }) => requests.at(-1) === id);
    // A request whose build is overdue may be overtaken. It then lands as another commit, with a second build.
    const wasOvertaken = Number(receipt?.builds.length) > Number(receipt?.requests.length);
    const landedAsBuilt =
      build && (landedSha === build.headSha || wasOvertaken) && receipt?.builds.includes(build.id);
    facts[id] = { status, kind: reason?.kind, landedAsBuilt };
  }
  for (const { id, status } of await triesOf(api)) facts[`${api.queue} try ${id}`] = status;
  for (const id of before.webhooks) facts[id] = site.receiver.taken.get(id) ?? 'not delivered';

  const red = (await listOf<VerdictView>(api, '/verdicts')).filter(({ verdict }) => verdict === 'red');
  const culprits = new Set(red.flatMap(({ culprit }) => culprit?.subject ?? []));
  facts[api.queue] = { files: await site.repo(api.queue).files(), culprits: [...culprits] };
  return facts;
}

/** Whether a red head is validated before or after its culprit is named is a matter of timing, so the culprit is filled in. */
async function withCulprits<Body>(site: Site, bodies: Body[]): Promise<Body[]> {
  for (const { type, queue, data } of bodies as { type: string; queue: string; data: VerdictView }[]) {
    const verdicts = type === 'red' ? await listOf<VerdictView>(site.api(queue), '/verdicts') : [];
    for (const { sha, culprit } of verdicts) if (sha === data.sha) data.culprit ??= culprit;
  }
  return bodies;
}

export interface Finished {
  outcomes: Facts;
  /** The shapes of the events and the webhooks that were written meanwhile. */
  events: Facts;
  webhooks: Facts;
}

/** Plays CI and people until the running workers have ended all that was in flight. */
export async function finish(site: Site, inFlight: Map<string, InFlight>): Promise<Finished> {
  for (const gate of ['all', 'last']) site.openGate(gate);
  for (const { number } of site.forge.state.pulls) await site.forge.review(number, 'bob');
  const apis = site.queues.map(site.api);
  for (const api of apis) if ((await api.read()).paused) await api.resume('the fault is mended');
  for (const api of apis) {
    for (const { id } of (await api.freezes()).items) await api.unfreeze(Number(id), 'the release is out');
  }
  // One at a time, since polling them all at once would cost more than their work.
  for (const api of apis) await settleQueue(site, api);

  await waitFor('the forge to be told', async () => {
    const query = 'SELECT pull FROM request_pulls WHERE settled_at IS NULL';
    return (await site.database.query(query)).length === 0;
  });

  const outcomes: Facts = { 'pull requests': site.forge.state.pulls.map(({ state }) => state) };
  const events = [];
  const rpc = await openRpc(site.connection);
  for (const [queue, before] of inFlight) {
    Object.assign(outcomes, await outcomesIn(site, site.api(queue), before));
    events.push(...(await eventsOf(site.api(queue), before.lastEventId)));
    for (const { id } of (await rpc.call('agent.list', { workspaceId: queue })).agents) {
      outcomes[id] = await settleAgent(rpc, id);
    }
  }
  rpc.close();

  const written = [...site.receiver.taken].flatMap(([id, body]) => (id in outcomes ? [] : body));
  return {
    outcomes,
    events: shapesByType(events),
    webhooks: shapesByType(await withCulprits(site, written)),
  };
}
