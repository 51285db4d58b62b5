import { type AgentsConfig, type Config, NO_AGENTS } from '@landq/config';
import {
  type Actor,
  AGENT_CHANNELS,
  type AgentEventBody,
  type AgentEventData,
  type AgentEventType,
  agentId,
  parseAgentId,
  turnOpened,
  UserError,
} from '@landq/contracts';
import type { Database, Sql, Tx } from '@landq/database';
import { notify, publish } from '@landq/platform-publish';
import {
  type AgentKey,
  type AgentReceiptRow,
  type AgentRow,
  changedFields,
  type Entry,
  findAgent,
  findAgentReceipt,
  insertAgentReceipt,
  lockAgentRow,
  updateAgent,
} from '@landq/storage';
import type { z } from 'zod';
import { appendEvents } from './event-log';
import { queueView } from './views';

export const LANDQ: Actor = { type: 'system', id: 'landq' };

/**
 * One agent under its row lock. Its queue, transcript, markers and events all change in this one transaction,
 * whichever replica holds it, so no reader can see one without the others.
 */
export interface Inbox {
  tx: Tx;
  /** Fields that are given new values are stored when the work ends. */
  agent: AgentRow;
  settings: AgentsConfig;
  actor: Actor;
  now: number;
  events: AgentEventBody[];
}

export interface Access {
  config: Config;
  actor?: Actor;
}

const noSuchAgent = (id: string): UserError =>
  new UserError('not-found', `There is no agent ${JSON.stringify(id)}.`);

export function keyOf(id: string): AgentKey {
  const key = parseAgentId(id);
  if (!key) throw noSuchAgent(id);
  return key;
}

function found(agent: AgentRow | undefined, { queue, n }: AgentKey): AgentRow {
  if (!agent) throw noSuchAgent(agentId(queue, n));
  return agent;
}

export const readAgent = async (db: Sql, key: AgentKey): Promise<AgentRow> =>
  found(await findAgent(db, key), key);

export async function withInbox<T>(
  tx: Tx,
  { config, actor = LANDQ }: Access,
  key: AgentKey,
  work: (inbox: Inbox) => T | Promise<T>,
): Promise<T> {
  const stored = found(await lockAgentRow(tx, key), key);
  const agent = { ...stored };
  const inbox: Inbox = {
    tx,
    agent,
    settings: config.agents ?? NO_AGENTS,
    actor,
    now: Date.now(),
    events: [],
  };

  const result = await work(inbox);

  const { queue, n, turn } = agent;
  if (turn?.n !== stored.turn?.n) {
    if (turn) await publish(tx, turnOpened, { queue, agent: n, turn: turn.n });
    notify(tx, AGENT_CHANNELS.turn, agentId(queue, n));
  }
  const changes = changedFields(stored, agent);
  if (changes) await updateAgent(tx, key, changes);
  await appendEvents(tx, queue, actor, inbox.events);
  return result;
}

/** As `withInbox`, in a transaction of its own. */
export const onInbox = <T>(
  access: Access & { db: Database },
  key: AgentKey,
  work: (inbox: Inbox) => T | Promise<T>,
): Promise<T> => access.db.transaction((tx) => withInbox(tx, access, key, work));

export function emit<Type extends AgentEventType>(
  { agent, events }: Inbox,
  type: Type,
  data: AgentEventData<Type> & object,
): void {
  events.push({ type, data: { agentId: agentId(agent.queue, agent.n), ...data } } as AgentEventBody);
}

/** The only way that the queue changes, so that no change lacks its snapshot. */
export function setEntries(inbox: Inbox, entries: Entry[]): void {
  inbox.agent.entries = entries;
  emit(inbox, 'agent:queue:updated', { queue: queueView(entries) });
}

export function setMarkers(inbox: Inbox, markers: AgentRow['markers']): void {
  inbox.agent.markers = { ...inbox.agent.markers, ...markers };
  emit(inbox, 'agent:updated', markers);
}

/** Does `work` the first time that `occasion` comes up. Every repeat returns the stored result, parsed by `schema`. */
export async function once<Result extends AgentReceiptRow['result']>(
  { tx, agent, now }: Inbox,
  occasion: string,
  schema: z.ZodType<Result>,
  work: () => Promise<Result>,
): Promise<Result> {
  const receipt = await findAgentReceipt(tx, agent, occasion);
  if (receipt) return schema.parse(receipt.result);
  const result = await work();
  await insertAgentReceipt(tx, { queue: agent.queue, agent: agent.n, occasion, result, createdAt: now });
  return result;
}
