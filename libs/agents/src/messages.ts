import { randomUUID } from 'node:crypto';
import {
  AGENT_LIMITS,
  agentId,
  type Delivered,
  type Enqueued,
  type MessageMetadata,
  type QueuedMessage,
  type RpcResults,
  SendResult,
  UserError,
} from '@landq/contracts';
import type { Entry } from '@landq/storage';
import { drain, openTurn } from './drain';
import { type Inbox, once, setEntries } from './inbox';
import { findRow } from './transcript';
import { closeTurn, resume } from './turns';
import { entryView } from './views';

export interface NewMessage {
  content: string;
  messageMetadata?: MessageMetadata;
  messageId?: string;
  priority?: 'normal' | 'interrupt';
  /** The agent that sends it, as landq itself has established. */
  from?: { id: string; name: string };
}

const SENDER_FIELDS = ['fromAgentId', 'fromAgentName'];

function entryOf({ now }: Inbox, { content, messageMetadata, messageId, from }: NewMessage): Entry {
  const given =
    messageMetadata &&
    Object.fromEntries(Object.entries(messageMetadata).filter(([field]) => !SENDER_FIELDS.includes(field)));
  const metadata = from ? { ...given, fromAgentId: from.id, fromAgentName: from.name } : given;
  return { id: messageId ?? randomUUID(), content, queuedAt: now, turnId: randomUUID(), metadata };
}

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

function checkRoom({ agent }: Inbox, entries: Entry[]): void {
  const refuse = (limit: string): never => {
    throw new UserError(
      'queue-full',
      `The queue of ${agentId(agent.queue, agent.n)} is at its limit of ${limit}.`,
    );
  };
  if (entries.length > AGENT_LIMITS.queueDepth) refuse(`${AGENT_LIMITS.queueDepth} messages`);
  if (bytesOf(entries) > AGENT_LIMITS.queueBytes) refuse('1 MiB');
}

function queued({ agent }: Inbox, id: string): Entry {
  const entry = agent.entries.find((other) => other.id === id);
  if (!entry) throw new UserError('not-found', `There is no queued message ${JSON.stringify(id)}.`);
  return entry;
}

/** A person's word starts the count of rounds afresh. */
function noteSender({ agent, actor }: Inbox): void {
  if (actor.type === 'user') agent.rounds = 0;
}

export async function queueMessage(inbox: Inbox, message: NewMessage): Promise<Enqueued> {
  const entry = entryOf(inbox, message);
  const entries = [...inbox.agent.entries, entry];
  checkRoom(inbox, entries);
  noteSender(inbox);
  setEntries(inbox, entries);
  await drain(inbox);
  return { success: true, queuedMessage: entryView(entry, entries.length - 1), turnId: entry.turnId };
}

/** Delivers one entry ahead of the queue, cancelling the open turn if there is one. */
async function deliverAtOnce(inbox: Inbox, entry: Entry, route: 'direct' | 'now'): Promise<Delivered> {
  const { agent } = inbox;
  // No process has heard a turn that has not begun, so what it says goes along with the interrupt.
  const unheard = agent.turn?.begun === false ? agent.turn.entries : [];
  checkRoom(inbox, [...unheard, entry]);
  if (agent.turn) await closeTurn(inbox, agent.turn, 'cancelled');
  const messageId = await openTurn(inbox, [entry], route);
  agent.turn?.entries.unshift(...unheard);
  return { success: true, queued: false, messageId, turnId: entry.turnId };
}

async function send(inbox: Inbox, message: NewMessage): Promise<RpcResults['agent.sendMessage']> {
  const { turn, error } = inbox.agent;
  if ((turn || error !== null) && message.priority !== 'interrupt') {
    return { ...(await queueMessage(inbox, message)), queued: true };
  }
  noteSender(inbox);
  return deliverAtOnce(inbox, entryOf(inbox, message), 'direct');
}

export function sendMessage(inbox: Inbox, message: NewMessage): Promise<RpcResults['agent.sendMessage']> {
  const { messageId } = message;
  if (messageId === undefined) return send(inbox, message);
  return once(inbox, `message ${messageId}`, SendResult, async () => {
    if (inbox.agent.entries.some(({ id }) => id === messageId) || (await findRow(inbox, messageId))) {
      throw new UserError('invalid-params', 'messageId is the ID of another message');
    }
    return send(inbox, message);
  });
}

export const sendQueuedNow = (inbox: Inbox, id: string): Promise<Delivered> =>
  deliverAtOnce(inbox, queued(inbox, id), 'now');

export async function editQueued(
  inbox: Inbox,
  id: string,
  content: string,
  editing = false,
): Promise<QueuedMessage> {
  const old = queued(inbox, id);
  // After a failure its row is stored already, and new words need a row of their own.
  const rowId = content === old.content ? old.rowId : undefined;
  const edited: Entry = { ...old, content, editing: editing || undefined, rowId };
  const entries = inbox.agent.entries.map((entry) => (entry === old ? edited : entry));
  if (bytesOf(content) > bytesOf(old.content)) checkRoom(inbox, entries);
  setEntries(inbox, entries);
  await drain(inbox);
  return entryView(edited, entries.indexOf(edited));
}

export async function removeQueued(inbox: Inbox, id: string): Promise<void> {
  const { agent, actor } = inbox;
  const entry = agent.entries.find((other) => other.id === id);
  if (!entry) return;
  if (actor.type === 'agent' && entry.metadata?.fromAgentId !== actor.id) {
    throw new UserError('forbidden', 'An agent may remove only the messages that it sent itself.');
  }
  setEntries(
    inbox,
    agent.entries.filter((other) => other !== entry),
  );
  // With what failed gone, there is nothing left to hold the queue for.
  if (entry.requeued && !agent.entries.some(({ requeued }) => requeued)) await resume(inbox);
}
