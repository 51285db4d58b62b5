import type { RpcClient } from '@landq/client';
import type { AgentView, MessageMetadata, QueuedMessage, TranscriptRow } from '@landq/contracts';

const PAGE = 50;

export interface Transcript {
  /** Oldest first, with no gaps. */
  rows: TranscriptRow[];
  /** The token of the page before them. */
  earlier: string | null;
}

export interface Snapshot extends Transcript {
  agent: AgentView;
  queue: QueuedMessage[];
  /** The row whose questions nobody has answered, not even in the queue. */
  asking?: TranscriptRow;
}

export type Reader = Pick<RpcClient, 'call'>;

export const textOf = ({ contentBlocks }: TranscriptRow): string =>
  contentBlocks.map((block) => (block.type === 'text' ? block.text : '')).join('');

export async function pageBack(rpc: Reader, agentId: string, after?: Transcript): Promise<Transcript> {
  const nextToken = after?.earlier ?? undefined;
  const page = await rpc.call('agent.getConversation', { agentId, limit: PAGE, nextToken });
  return { rows: [...page.messages, ...(after?.rows ?? [])], earlier: page.nextToken };
}

/** Rows never change, so it reads back only until it meets those that are known. */
async function readTranscript(rpc: Reader, agentId: string, known?: Transcript): Promise<Transcript> {
  let fresh = await pageBack(rpc, agentId);
  if (!known) return fresh;
  const last = known.rows.at(-1)?.seq ?? -1;
  while (fresh.earlier && Number(fresh.rows[0]?.seq) > last + 1) fresh = await pageBack(rpc, agentId, fresh);
  return { rows: [...known.rows, ...fresh.rows.filter(({ seq }) => seq > last)], earlier: known.earlier };
}

const entryIdOf = ({ id, metadata }: TranscriptRow): unknown =>
  (metadata?.queueInfo as { queuedMessageId?: string } | undefined)?.queuedMessageId ?? id;

/**
 * A message leaves the queue in the transaction that stores its row. So with the queue read first and the
 * transcript last, one that drains in between is in both, never in neither, and its row takes its place.
 */
export async function readSnapshot(rpc: Reader, agentId: string, known?: Transcript): Promise<Snapshot> {
  const { queue } = await rpc.call('agent.getQueue', { agentId });
  const { agent } = await rpc.call('agent.get', { agentId });
  let transcript = await readTranscript(rpc, agentId, known);

  const pending = agent.metadata.pendingQuestionsMessageId;
  const asked = (): TranscriptRow | undefined => transcript.rows.find(({ id }) => id === pending);
  while (pending && transcript.earlier && !asked()) transcript = await pageBack(rpc, agentId, transcript);

  const answers = (metadata?: MessageMetadata): boolean =>
    metadata?.type === 'question_answers' && metadata.answeredQuestionsMessageId === pending;
  const isAnswered =
    queue.some(({ messageMetadata }) => answers(messageMetadata)) ||
    transcript.rows.some(({ metadata }) => answers(metadata));
  const drained = new Set(transcript.rows.map(entryIdOf));
  return {
    ...transcript,
    agent,
    queue: queue.filter(({ id }) => !drained.has(id)),
    asking: isAnswered ? undefined : asked(),
  };
}
