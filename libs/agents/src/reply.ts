import { type ActivityItem, AGENT_LIMITS, type ContentBlock } from '@landq/contracts';
import { addReplyPiece, readOpenReply, type Turn } from '@landq/storage';
import { emit, type LockedAgent, setMarkers } from './locked-agent';
import { storeRows } from './transcript';

const TRUNCATION_NOTICE = '\n[The rest is left out: the reply is over its limit.]';

/** Adds `text` to the open turn's reply, which is `offset` long without it. A repeat of the call does nothing. */
export async function streamReply(
  locked: LockedAgent,
  { replyId }: Turn,
  text: string,
  offset: number,
): Promise<void> {
  const room = AGENT_LIMITS.replyLength - offset;
  if (room < 0 || text === '') return;
  const content = text.length > room ? text.slice(0, room) + TRUNCATION_NOTICE : text;
  if (await addReplyPiece(locked.tx, locked.agent, offset, content))
    emit(locked, 'chat:stream:delta', { messageId: replyId, content });
}

/** Adds items to the open turn's activity, or replaces those with the same IDs. */
export function streamActivity(locked: LockedAgent, { replyId }: Turn, items: ActivityItem[]): void {
  if (items.length === 0) return;
  const all = [...(locked.agent.activity ?? []), ...items];
  locked.agent.activity = [...new Map(all.map((item) => [item.id, item])).values()];
  for (const item of items) emit(locked, 'chat:activity', { messageId: replyId, item });
}

/** Nothing is still under way in a stored row. */
function settled(item: ActivityItem): ActivityItem {
  if (item.type === 'permission' && item.answer === 'pending')
    return { ...item, answer: 'refused', by: 'the end of its turn' };
  if (item.type === 'tool_call' && (item.status === 'pending' || item.status === 'in_progress'))
    return { ...item, status: 'cancelled' };
  return item;
}

/** Stores what the turn has said, asked and done as a row, if that is anything. */
export async function storeReply(
  locked: LockedAgent,
  { replyId, questions, begun }: Turn,
  cutShort?: string,
): Promise<void> {
  const { agent } = locked;
  const blocks: ContentBlock[] = questions.map((question) => ({ type: 'question', ...question }));
  const text = begun ? await readOpenReply(locked.tx, agent) : '';
  if (text) blocks.unshift({ type: 'text', text });
  if (blocks.length === 0 && !agent.activity) return;

  const activity = agent.activity?.map(settled) ?? null;
  await storeRows(locked, [
    { id: replyId, role: 'assistant', blocks, metadata: null, activity, cutShort: cutShort ?? null },
  ]);
  if (questions.length === 0) return;
  const unanswered = agent.markers.pendingQuestionsMessageId;
  if (unanswered)
    agent.earlierQuestions = [...(agent.earlierQuestions ?? []), unanswered].slice(
      1 - AGENT_LIMITS.openQuestions,
    );
  setMarkers(locked, { pendingQuestionsMessageId: replyId });
}
