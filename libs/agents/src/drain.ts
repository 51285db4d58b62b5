import { randomUUID } from 'node:crypto';
import { isoTime, type MessageMetadata } from '@landq/contracts';
import type { Entry } from '@landq/storage';
import { emit, type Inbox, setEntries, setMarkers } from './inbox';
import { RowRefused, storeRows } from './transcript';

const LONG_WAIT_MS = 5_000;
const MAX_ERROR_LENGTH = 2_000;

/** `direct` was never in the queue; `now` and `drain` take their entries out of it. */
type Route = 'direct' | 'now' | 'drain';

function stamped({ id, metadata, queuedAt }: Entry, now: number, batchId?: string): MessageMetadata {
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

function answersPending({ agent }: Inbox, { metadata }: Entry): boolean {
  const pending = agent.markers.pendingQuestionsMessageId;
  return (
    Boolean(pending) &&
    metadata?.type === 'question_answers' &&
    metadata.answeredQuestionsMessageId === pending
  );
}

/**
 * Makes one turn of `taken`, in the protocol's drain order, and answers the ID of the first one's row. The rows
 * are written before anything else changes, so a refused write leaves the agent as it was.
 */
export async function openTurn(inbox: Inbox, taken: [Entry, ...Entry[]], route: Route): Promise<string> {
  const { agent, now } = inbox;
  const [{ id: messageId, turnId }] = taken;
  const batchId = taken.length > 1 ? randomUUID() : undefined;
  const entries = taken.map((entry) => ({
    ...entry,
    rowId: entry.rowId ?? (route === 'drain' ? randomUUID() : entry.id),
  }));
  const fresh = entries.filter((_, at) => !taken[at]?.rowId);
  await storeRows(
    inbox,
    fresh.map((entry) => ({
      id: entry.rowId,
      role: 'user',
      blocks: [{ type: 'text', text: entry.content }],
      metadata: route === 'direct' ? (entry.metadata ?? null) : stamped(entry, now, batchId),
    })),
  );

  if (route === 'drain') {
    const content = taken.map((entry) => entry.content).join('\n\n');
    emit(inbox, 'agent:queue:processing', { messageId, content, turnId });
  }
  for (const entry of fresh) {
    const queuedMessageId = route === 'direct' ? undefined : entry.id;
    emit(inbox, 'agent:message', { messageId: entry.rowId, role: 'user', turnId, queuedMessageId });
    if (answersPending(inbox, entry)) setMarkers(inbox, { pendingQuestionsMessageId: '' });
  }
  if (route !== 'direct')
    setEntries(
      inbox,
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
  return String(entries[0]?.rowId);
}

/** Holds the queue until somebody asks for more. */
export function markFailed(inbox: Inbox, turnId: string, error: string): void {
  inbox.agent.error = error.slice(0, MAX_ERROR_LENGTH);
  emit(inbox, 'agent:failed', { turnId, error: inbox.agent.error });
}

/** Gives an idle agent what is ready for it. Everything that can make an agent idle or an entry ready calls this. */
export async function drain(inbox: Inbox): Promise<void> {
  const { agent, settings } = inbox;
  const [first, ...rest] = agent.entries.filter(({ editing }) => !editing);
  if (!first || agent.turn || agent.error !== null) return;
  try {
    await openTurn(inbox, settings.flush === 'all' ? [first, ...rest] : [first], 'drain');
  } catch (error) {
    if (!(error instanceof RowRefused)) throw error;
    markFailed(inbox, first.turnId, error.message);
  }
}
