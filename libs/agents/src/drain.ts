import { randomUUID } from 'node:crypto';
import { isoTime, type MessageMetadata } from '@landq/contracts';
import type { Entry } from '@landq/storage';
import { closeQuestions, emit, type LockedAgent, setEntries, setMarkers } from './locked-agent';
import { questionsAnsweredBy } from './open-questions';
import { storeRows, TranscriptWriteError } from './transcript';

const LONG_WAIT_MS = 5_000;
const MAX_ERROR_LENGTH = 2_000;

/**
 * How a message reaches a turn. `direct` is a send that was never queued, `now` is a queued message that is
 * sent ahead of the others, and `drain` is the normal delivery from the front of the queue.
 */
type Route = 'direct' | 'now' | 'drain';

function withQueueInfo({ id, metadata, queuedAt }: Entry, now: number, batchId?: string): MessageMetadata {
  const earlier = metadata?.queueInfo;
  const waitedMs = now - queuedAt;
  const queueInfo = {
    ...(typeof earlier === 'object' && !Array.isArray(earlier) && earlier),
    queuedMessageId: id,
    ...(batchId && { batchId }),
    ...(waitedMs >= LONG_WAIT_MS && { queuedAt: isoTime(queuedAt), waitedMs }),
  };
  return { ...metadata, queueInfo };
}

/**
 * Opens one turn for the messages in `taken`, emits its events in the order that the protocol lays down, and
 * returns the ID of the first message's transcript row. The rows are written before anything else changes, so
 * a refused write leaves the agent as it was.
 */
export async function openTurn(
  locked: LockedAgent,
  taken: [Entry, ...Entry[]],
  route: Route,
): Promise<string> {
  const { agent, now } = locked;
  const [{ id: messageId, turnId }] = taken;
  const batchId = taken.length > 1 ? randomUUID() : undefined;
  const withRowId = (entry: Entry): Entry & { rowId: string } => ({
    ...entry,
    held: undefined,
    rowId: entry.rowId ?? (route === 'drain' ? randomUUID() : entry.id),
  });
  const first = withRowId(taken[0]);
  const entries = [first, ...taken.slice(1).map(withRowId)];
  // A message that is delivered again after a failure already has its row.
  const withoutRow = entries.filter((_, index) => !taken[index]?.rowId);
  await storeRows(
    locked,
    withoutRow.map((entry) => ({
      id: entry.rowId,
      role: 'user',
      blocks: [{ type: 'text', text: entry.content }],
      metadata: route === 'direct' ? (entry.metadata ?? null) : withQueueInfo(entry, now, batchId),
    })),
  );

  // Subscribers expect `agent:idle` between two turns, and a stop has held it back so far.
  if (agent.stopping === 'last') {
    agent.stopping = 'earlier';
    emit(locked, 'agent:idle', {});
  }
  if (route === 'drain') {
    const content = taken.map((entry) => entry.content).join('\n\n');
    emit(locked, 'agent:queue:processing', { messageId, content, turnId });
  }
  for (const entry of withoutRow) {
    const queuedMessageId = route === 'direct' ? undefined : entry.id;
    emit(locked, 'agent:message', { messageId: entry.rowId, role: 'user', turnId, queuedMessageId });
    if (closeQuestions(locked, questionsAnsweredBy(entry.metadata)))
      setMarkers(locked, { pendingQuestionsMessageId: '' });
  }
  if (route !== 'direct')
    setEntries(
      locked,
      agent.entries.filter((entry) => !taken.includes(entry)),
    );

  agent.turn = {
    id: turnId,
    n: ++agent.lastTurn,
    entries,
    replyId: randomUUID(),
    questions: [],
    begun: false,
  };
  agent.turnOpenedAt = now;
  agent.error = null;
  return first.rowId;
}

/** Marks the agent as failed. Its queue is then held until a retry, an interrupt or a send-now. */
export function markFailed(locked: LockedAgent, turnId: string, error: string): void {
  locked.agent.error = error.slice(0, MAX_ERROR_LENGTH);
  emit(locked, 'agent:failed', { turnId, error: locked.agent.error });
}

/**
 * If the agent is idle, opens a turn for the queued messages that are neither being edited nor held. Every change that can
 * make an agent idle or a message ready must call this.
 */
export async function drain(locked: LockedAgent): Promise<void> {
  const { agent, settings } = locked;
  const [first, ...rest] = agent.entries.filter(({ editing, held }) => !editing && !held);
  if (!first || agent.turn || agent.stopping || agent.error !== null) return;
  try {
    await openTurn(locked, settings.flush === 'all' ? [first, ...rest] : [first], 'drain');
  } catch (error) {
    if (!(error instanceof TranscriptWriteError)) throw error;
    markFailed(locked, first.turnId, error.message);
  }
}
