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
import { pendingPermissionsOf, queueView } from './views';

export const LANDQ: Actor = { type: 'system', id: 'landq' };

/**
 * An agent whose row is locked by `tx`. Its queue, transcript, markers and events all change in that one
 * transaction, so no reader can see a change to one of them without the others.
 */
export interface LockedAgent {
  tx: Tx;
  /** A copy of the row. Each field that is assigned a new value is stored when the work ends. */
  agent: AgentRow;
  settings: AgentsConfig;
  actor: Actor;
  now: number;
  events: AgentEventBody[];
}

export interface AgentAccess {
  config: Config;
  actor?: Actor;
}

const noSuchAgent = (id: string): UserError =>
  new UserError('not-found', `There is no agent ${JSON.stringify(id)}.`);

export function agentKeyOf(id: string): AgentKey {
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

/**
 * Locks an agent in the caller's transaction and runs `work`. It then stores the changed fields and the
 * events, and tells the `agent` worker if it has something to do.
 */
export async function withAgentLockIn<T>(
  tx: Tx,
  { config, actor = LANDQ }: AgentAccess,
  key: AgentKey,
  work: (locked: LockedAgent) => T | Promise<T>,
): Promise<T> {
  const stored = found(await lockAgentRow(tx, key), key);
  const agent = { ...stored };
  const locked: LockedAgent = {
    tx,
    agent,
    settings: config.agents ?? NO_AGENTS,
    actor,
    now: Date.now(),
    events: [],
  };

  const result = await work(locked);

  const { queue, n, turn } = agent;
  const isAnotherTurn = turn?.n !== stored.turn?.n;
  if (turn && isAnotherTurn) await publish(tx, turnOpened, { queue, agent: n, turn: turn.n });
  if (isAnotherTurn || agent.deleted || agent.permissions !== stored.permissions)
    notify(tx, AGENT_CHANNELS.turn, agentId(queue, n));
  if (locked.events.length > 0) agent.activeAt = locked.now;
  const changes = changedFields(stored, agent);
  if (changes) await updateAgent(tx, key, changes);
  await appendEvents(tx, queue, actor, locked.events);
  return result;
}

/** Does the same as `withAgentLockIn`, in a transaction of its own. */
export const withAgentLock = <T>(
  access: AgentAccess & { db: Database },
  key: AgentKey,
  work: (locked: LockedAgent) => T | Promise<T>,
): Promise<T> => access.db.transaction((tx) => withAgentLockIn(tx, access, key, work));

export function emit<Type extends AgentEventType>(
  { agent, events }: LockedAgent,
  type: Type,
  data: AgentEventData<Type> & object,
): void {
  events.push({ type, data: { agentId: agentId(agent.queue, agent.n), ...data } } as AgentEventBody);
}

/** Replaces the message queue. Every change must go through here, so that subscribers get a snapshot of it. */
export function setEntries(locked: LockedAgent, entries: Entry[]): void {
  locked.agent.entries = entries;
  locked.agent.hasHeldMessage = entries.some(({ held }) => held);
  emit(locked, 'agent:queue:updated', { queue: queueView(entries) });
}

export function setPermissions(locked: LockedAgent, permissions: AgentRow['permissions']): void {
  locked.agent.permissions = permissions;
  emit(locked, 'agent:permissions', { pending: pendingPermissionsOf(locked.agent) });
}

/** Notes that a row's questions are answered or dismissed. Returns whether they were the latest. */
export function closeQuestions({ agent }: LockedAgent, rowId: unknown): boolean {
  if (agent.earlierQuestions?.some((id) => id === rowId))
    agent.earlierQuestions = agent.earlierQuestions.filter((id) => id !== rowId);
  return Boolean(rowId) && agent.markers.pendingQuestionsMessageId === rowId;
}

export function setMarkers(locked: LockedAgent, markers: AgentRow['markers']): void {
  locked.agent.markers = { ...locked.agent.markers, ...markers };
  emit(locked, 'agent:updated', markers);
}

/**
 * Runs `work` the first time that it is called with `occasion`. Later calls return the stored result, parsed
 * by `schema`.
 */
export async function runOnce<Result extends AgentReceiptRow['result']>(
  { tx, agent, now }: LockedAgent,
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
