import { randomUUID } from 'node:crypto';
import { AGENT_LIMITS, type ContentBlock } from '@landq/contracts';
import type { Turn } from '@landq/storage';
import { drain, markFailed } from './drain';
import { emit, type LockedAgent, setEntries, setMarkers } from './locked-agent';
import { storeRows, TranscriptWriteError } from './transcript';

const TRUNCATION_NOTICE = '\n[The rest is left out: the reply is over its limit.]';

/** Adds to the open turn's reply. */
export function streamReply(locked: LockedAgent, { replyId }: Turn, text: string): void {
  const room = AGENT_LIMITS.replyLength - locked.agent.reply.length;
  if (room < 0 || text === '') return;
  const content = text.length > room ? text.slice(0, room) + TRUNCATION_NOTICE : text;
  locked.agent.reply += content;
  emit(locked, 'chat:stream:delta', { messageId: replyId, content });
}

async function storeReply(locked: LockedAgent, { replyId, questions }: Turn): Promise<void> {
  const { reply } = locked.agent;
  const blocks: ContentBlock[] = questions.map((question) => ({ type: 'question', ...question }));
  if (reply) blocks.unshift({ type: 'text', text: reply });
  if (blocks.length === 0) return;
  await storeRows(locked, [{ id: replyId, role: 'assistant', blocks, metadata: null }]);
  if (questions.length > 0) setMarkers(locked, { pendingQuestionsMessageId: replyId });
}

function clearTurn(locked: LockedAgent, turn: Turn, stopReason?: string): void {
  Object.assign(locked.agent, { turn: null, turnOpenedAt: null, reply: '' });
  emit(locked, 'agent:stream:end', { turnId: turn.id, stopReason });
}

/**
 * Ends a turn and stores the reply so far. Any replica may call this: if a process is still working on the
 * turn, its owner notices and cancels it.
 */
export async function closeTurn(locked: LockedAgent, turn: Turn, stopReason: string): Promise<void> {
  await storeReply(locked, turn);
  clearTurn(locked, turn, stopReason);
  locked.agent.failures = 0;
  emit(locked, 'agent:idle', {});
}

/** Closes a turn and opens the next one. If its reply cannot be stored, the turn fails instead. */
export async function finishTurn(locked: LockedAgent, turn: Turn, stopReason: string): Promise<void> {
  try {
    await closeTurn(locked, turn, stopReason);
  } catch (error) {
    if (!(error instanceof TranscriptWriteError)) throw error;
    return failTurn(locked, turn, error.message);
  }
  await drain(locked);
}

/**
 * Ends a turn as failed and puts its messages back at the front of the queue. They are delivered again at
 * once, unless more than `retries` turns in a row have failed.
 */
export async function failTurn(locked: LockedAgent, turn: Turn, error: string, retries = 0): Promise<void> {
  const { agent } = locked;
  // The turn's questions are dropped, since the agent will get the same messages again.
  await storeReply(locked, { ...turn, questions: [] }).catch((fault: unknown) => {
    if (!(fault instanceof TranscriptWriteError)) throw fault;
  });
  clearTurn(locked, turn);
  markFailed(locked, turn.id, error);
  const requeued = turn.entries.map((entry) => ({
    ...entry,
    id: randomUUID(),
    turnId: turn.id,
    editing: undefined,
    requeued: true as const,
  }));
  setEntries(locked, [...requeued, ...agent.entries]);
  if (++agent.failures <= retries) await resume(locked);
}

/** Clears a failure, so that the agent's queue drains again. */
export async function resume(locked: LockedAgent): Promise<void> {
  const { agent } = locked;
  if (agent.error === null) return;
  agent.error = null;
  await drain(locked);
  if (!agent.turn && agent.error === null) emit(locked, 'agent:idle', {});
}
