import type { RpcClient } from '@landq/client';
import type { AgentView, QueuedMessage, TranscriptRow } from '@landq/contracts';

const PAGE_SIZE = 50;

export interface Transcript {
  /** The rows are oldest first, with no gaps. */
  rows: TranscriptRow[];
  /** The token for the page before these rows, or null if there is none. */
  earlier: string | null;
}

export interface Snapshot extends Transcript {
  agent: AgentView;
  queue: QueuedMessage[];
  /** The rows with questions that have no answer yet, either in the transcript or in the queue. */
  pendingQuestions: TranscriptRow[];
}

export type Reader = Pick<RpcClient, 'call'>;

export const textOf = ({ contentBlocks }: TranscriptRow): string =>
  contentBlocks.map((block) => (block.type === 'text' ? block.text : '')).join('');

export async function readEarlierPage(rpc: Reader, agentId: string, after?: Transcript): Promise<Transcript> {
  const nextToken = after?.earlier ?? undefined;
  const page = await rpc.call('agent.getConversation', { agentId, limit: PAGE_SIZE, nextToken });
  return { rows: [...page.messages, ...(after?.rows ?? [])], earlier: page.nextToken };
}

/** A stored row changes only when it is heard, so this reads pages only until it has those that may be new to the page. */
async function readTranscript(rpc: Reader, agentId: string, known?: Transcript): Promise<Transcript> {
  let fresh = await readEarlierPage(rpc, agentId);
  if (!known) return fresh;
  const firstUnheard = known.rows.slice(-PAGE_SIZE).find(({ unheard }) => unheard);
  const last = firstUnheard ? firstUnheard.seq - 1 : (known.rows.at(-1)?.seq ?? -1);
  while (fresh.earlier && Number(fresh.rows[0]?.seq) > last + 1)
    fresh = await readEarlierPage(rpc, agentId, fresh);
  return {
    rows: [...known.rows.filter(({ seq }) => seq <= last), ...fresh.rows.filter(({ seq }) => seq > last)],
    earlier: known.earlier,
  };
}

const entryIdOf = ({ id, metadata }: TranscriptRow): unknown =>
  (metadata?.queueInfo as { queuedMessageId?: string } | undefined)?.queuedMessageId ?? id;

/**
 * Reads the queue first and the transcript last. A message leaves the queue in the same transaction that stores
 * its row, so one that is delivered between the two reads appears in both. It is then shown only as a row.
 */
export async function readSnapshot(rpc: Reader, agentId: string, known?: Transcript): Promise<Snapshot> {
  const { queue } = await rpc.call('agent.getQueue', { agentId });
  const { agent } = await rpc.call('agent.get', { agentId });
  let transcript = await readTranscript(rpc, agentId, known);

  const questionRows = (): TranscriptRow[] =>
    transcript.rows.filter(({ id }) => agent.openQuestions.includes(id));
  while (transcript.earlier && questionRows().length < agent.openQuestions.length)
    transcript = await readEarlierPage(rpc, agentId, transcript);

  const allMetadata = [
    ...queue.map(({ messageMetadata }) => messageMetadata),
    ...transcript.rows.map(({ metadata }) => metadata),
  ];
  const answered = new Set(
    allMetadata.map(
      (metadata) => metadata?.type === 'question_answers' && metadata.answeredQuestionsMessageId,
    ),
  );
  const deliveredIds = new Set(transcript.rows.map(entryIdOf));
  return {
    ...transcript,
    agent,
    queue: queue.filter(({ id }) => !deliveredIds.has(id)),
    pendingQuestions: questionRows().filter(({ id }) => !answered.has(id)),
  };
}
