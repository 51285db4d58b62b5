import { randomUUID } from 'node:crypto';
import { AGENT_LIMITS, type ContentBlock } from '@landq/contracts';
import type { Turn } from '@landq/storage';
import { drain, markFailed } from './drain';
import { emit, type Inbox, setEntries, setMarkers } from './inbox';
import { RowRefused, storeRows } from './transcript';

const CUT = '\n[The rest is left out: the reply is over its limit.]';

/** Adds to the open turn's reply. */
export function streamReply(inbox: Inbox, { replyId }: Turn, text: string): void {
  const room = AGENT_LIMITS.replyLength - inbox.agent.reply.length;
  if (room < 0 || text === '') return;
  const content = text.length > room ? text.slice(0, room) + CUT : text;
  inbox.agent.reply += content;
  emit(inbox, 'chat:stream:delta', { messageId: replyId, content });
}

async function storeReply(inbox: Inbox, { replyId, questions }: Turn): Promise<void> {
  const { reply } = inbox.agent;
  const blocks: ContentBlock[] = questions.map((question) => ({ type: 'question', ...question }));
  if (reply) blocks.unshift({ type: 'text', text: reply });
  if (blocks.length === 0) return;
  await storeRows(inbox, [{ id: replyId, role: 'assistant', blocks, metadata: null }]);
  if (questions.length > 0) setMarkers(inbox, { pendingQuestionsMessageId: replyId });
}

function forgetTurn(inbox: Inbox, turn: Turn, stopReason?: string): void {
  Object.assign(inbox.agent, { turn: null, turnOpenedAt: null, reply: '' });
  emit(inbox, 'agent:stream:end', { turnId: turn.id, stopReason });
}

/** Ends a turn with what it has streamed. It needs no process: the owner stops one that still works on it. */
export async function closeTurn(inbox: Inbox, turn: Turn, stopReason: string): Promise<void> {
  await storeReply(inbox, turn);
  forgetTurn(inbox, turn, stopReason);
  inbox.agent.failures = 0;
  emit(inbox, 'agent:idle', {});
}

export async function finishTurn(inbox: Inbox, turn: Turn, stopReason: string): Promise<void> {
  try {
    await closeTurn(inbox, turn, stopReason);
  } catch (error) {
    if (!(error instanceof RowRefused)) throw error;
    return failTurn(inbox, turn, error.message);
  }
  await drain(inbox);
}

/** Returns a turn's messages to the front, and delivers them again unless it has failed over `retries` times. */
export async function failTurn(inbox: Inbox, turn: Turn, error: string, retries = 0): Promise<void> {
  const { agent } = inbox;
  // Its questions go, since the turn will be taken again.
  await storeReply(inbox, { ...turn, questions: [] }).catch((fault: unknown) => {
    if (!(fault instanceof RowRefused)) throw fault;
  });
  forgetTurn(inbox, turn);
  markFailed(inbox, turn.id, error);
  const returned = turn.entries.map((entry) => ({
    ...entry,
    id: randomUUID(),
    turnId: turn.id,
    editing: undefined,
    requeued: true as const,
  }));
  setEntries(inbox, [...returned, ...agent.entries]);
  if (++agent.failures <= retries) await resume(inbox);
}

/** Lifts the hold that a failure put on the queue. */
export async function resume(inbox: Inbox): Promise<void> {
  const { agent } = inbox;
  if (agent.error === null) return;
  agent.error = null;
  await drain(inbox);
  if (!agent.turn && agent.error === null) emit(inbox, 'agent:idle', {});
}
