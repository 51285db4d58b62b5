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
import { type LockedAgent, runOnce, setEntries } from './locked-agent';
import { checkUnanswered } from './one-answer';
import { questionsAnsweredBy } from './open-questions';
import { findRow } from './transcript';
import { closeTurn, mayKeepProcessBusy, resume } from './turns';
import { entryView } from './views';

export interface NewMessage {
  content: string;
  messageMetadata?: MessageMetadata;
  messageId?: string;
  priority?: 'normal' | 'interrupt';
  /**
   * The agent that sends it. landq sets this from the sender's credential, and never from what the caller
   * says.
   */
  from?: { id: string; name: string };
}

const SENDER_FIELDS = ['fromAgentId', 'fromAgentName'];
const QUEUE_INFO_FIELDS = ['queuedMessageId', 'batchId', 'queuedAt', 'waitedMs'];

const without = (object: object, fields: string[]): MessageMetadata =>
  Object.fromEntries(Object.entries(object).filter(([field]) => !fields.includes(field)));

/** Strips the fields that only landq may set. */
function stripped(metadata: MessageMetadata): MessageMetadata {
  const { queueInfo } = metadata;
  const hasFields = typeof queueInfo === 'object' && queueInfo !== null && !Array.isArray(queueInfo);
  return {
    ...without(metadata, SENDER_FIELDS),
    ...(hasFields && { queueInfo: without(queueInfo, QUEUE_INFO_FIELDS) }),
  };
}

async function admit(
  locked: LockedAgent,
  { content, messageMetadata, messageId, from }: NewMessage,
): Promise<Entry> {
  await checkUnanswered(locked, questionsAnsweredBy(messageMetadata));
  const given = messageMetadata && stripped(messageMetadata);
  const metadata = from ? { ...given, fromAgentId: from.id, fromAgentName: from.name } : given;
  return { id: messageId ?? randomUUID(), content, queuedAt: locked.now, turnId: randomUUID(), metadata };
}

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

function checkRoom({ agent }: LockedAgent, entries: Entry[]): void {
  const refuse = (limit: string): never => {
    throw new UserError(
      'queue-full',
      `The queue of ${agentId(agent.queue, agent.n)} is at its limit of ${limit}.`,
    );
  };
  if (entries.length > AGENT_LIMITS.queueDepth) refuse(`${AGENT_LIMITS.queueDepth} messages`);
  if (bytesOf(entries) > AGENT_LIMITS.queueBytes) refuse('1 MiB');
}

function findQueued({ agent }: LockedAgent, id: string): Entry {
  const entry = agent.entries.find((other) => other.id === id);
  if (!entry) throw new UserError('not-found', `There is no queued message ${JSON.stringify(id)}.`);
  return entry;
}

/** A message from a person resets the count of failed rounds. */
function resetRoundsIfFromPerson({ agent, actor }: LockedAgent): void {
  if (actor.type === 'user') Object.assign(agent, { rounds: 0, askedBy: actor.id });
}

export async function queueMessage(locked: LockedAgent, message: NewMessage): Promise<Enqueued> {
  const entry = await admit(locked, message);
  const entries = [...locked.agent.entries, entry];
  checkRoom(locked, entries);
  resetRoundsIfFromPerson(locked);
  setEntries(locked, entries);
  await drain(locked);
  return { success: true, queuedMessage: entryView(entry, entries.length - 1), turnId: entry.turnId };
}

/** Delivers one entry ahead of the queue, cancelling the open turn if there is one. */
async function deliverAtOnce(locked: LockedAgent, entry: Entry, route: 'direct' | 'now'): Promise<Delivered> {
  const { agent } = locked;
  // If the open turn has not been given to a process yet, its messages are delivered along with this one.
  const undelivered = agent.turn?.begun === false ? agent.turn.entries : [];
  checkRoom(locked, [...undelivered, entry]);
  const interrupts = agent.turn ? mayKeepProcessBusy(agent.turn) : undefined;
  if (agent.turn) await closeTurn(locked, agent.turn, 'cancelled');
  const messageId = await openTurn(locked, [entry], route);
  agent.turn &&= { ...agent.turn, entries: [...undelivered, ...agent.turn.entries], interrupts };
  return { success: true, queued: false, messageId, turnId: entry.turnId };
}

async function send(locked: LockedAgent, message: NewMessage): Promise<RpcResults['agent.sendMessage']> {
  const { turn, error, stopping, entries } = locked.agent;
  // It must not pass the messages that wait for a stop to finish.
  const isBehindOthers = stopping !== null && entries.some(({ editing, held }) => !editing && !held);
  if ((turn || error !== null || isBehindOthers) && message.priority !== 'interrupt') {
    return { ...(await queueMessage(locked, message)), queued: true };
  }
  resetRoundsIfFromPerson(locked);
  return deliverAtOnce(locked, await admit(locked, message), 'direct');
}

export function sendMessage(
  locked: LockedAgent,
  message: NewMessage,
): Promise<RpcResults['agent.sendMessage']> {
  const { messageId } = message;
  if (messageId === undefined) return send(locked, message);
  return runOnce(locked, `message ${messageId}`, SendResult, async () => {
    if (locked.agent.entries.some(({ id }) => id === messageId) || (await findRow(locked, messageId))) {
      throw new UserError('invalid-params', 'messageId is the ID of another message');
    }
    return send(locked, message);
  });
}

export const sendQueuedNow = (locked: LockedAgent, id: string): Promise<Delivered> =>
  deliverAtOnce(locked, findQueued(locked, id), 'now');

export interface Edit {
  content: string;
  /** The text that the editor started from. */
  expectedContent?: string;
  editing?: boolean;
  /** The socket whose closing ends `editing`. */
  editor?: string;
}

export async function editQueued(
  locked: LockedAgent,
  id: string,
  { content, expectedContent, editing, editor }: Edit,
): Promise<QueuedMessage> {
  const old = findQueued(locked, id);
  const isChanged = content !== old.content;
  if (isChanged && expectedContent !== undefined && expectedContent !== old.content)
    throw new UserError(
      'conflict',
      'Someone else has changed that message meanwhile, so yours was not saved.',
    );
  const edited: Entry = {
    ...old,
    content,
    editing: editing || undefined,
    editor: editing ? editor : undefined,
    // A message that was put back in the queue already has a transcript row. A new text needs a new one.
    rowId: isChanged ? undefined : old.rowId,
  };
  const entries = locked.agent.entries.map((entry) => (entry === old ? edited : entry));
  if (bytesOf(content) > bytesOf(old.content)) checkRoom(locked, entries);
  setEntries(locked, entries);
  await drain(locked);
  return entryView(edited, entries.indexOf(edited));
}

/** Ends the edits that a socket began with `releaseOnClose`. */
export async function releaseEdits(locked: LockedAgent, editor: string): Promise<void> {
  for (const { id, content } of locked.agent.entries.filter((entry) => entry.editor === editor))
    await editQueued(locked, id, { content });
}

export async function removeQueued(locked: LockedAgent, id: string): Promise<void> {
  const { agent, actor } = locked;
  const entry = agent.entries.find((other) => other.id === id);
  if (!entry) return;
  if (actor.type === 'agent' && entry.metadata?.fromAgentId !== actor.id) {
    throw new UserError('forbidden', 'An agent may remove only the messages that it sent itself.');
  }
  setEntries(
    locked,
    agent.entries.filter((other) => other !== entry),
  );
  // Once the last message of the failed turn is removed, there is no reason to hold the queue.
  if (entry.requeued && !agent.entries.some(({ requeued }) => requeued)) await resume(locked);
}
