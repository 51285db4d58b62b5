import { AGENT_LIMITS, Enqueued, type Question, UserError } from '@landq/contracts';
import type { Turn } from '@landq/storage';
import { type Inbox, once, setMarkers } from './inbox';
import { queueMessage } from './messages';
import { findRow } from './transcript';

const DISMISSED =
  'Your questions were dismissed without an answer. Do not ask them again; use your own judgement.';

/** It is shown when the turn ends. */
export function askQuestion({ agent }: Inbox, turn: Turn, question: Question): void {
  if (turn.questions.length >= AGENT_LIMITS.questionsPerTurn) {
    throw new UserError(
      'invalid-params',
      `A turn has a limit of ${AGENT_LIMITS.questionsPerTurn} questions.`,
    );
  }
  agent.turn = { ...turn, questions: [...turn.questions, question] };
}

export async function dismissQuestions(inbox: Inbox, messageId: string): Promise<void> {
  const row = await findRow(inbox, messageId);
  if (!row?.blocks.some(({ type }) => type === 'question')) {
    throw new UserError('not-found', `There is no message ${JSON.stringify(messageId)} with questions.`);
  }
  await once(inbox, `dismissal ${row.id}`, Enqueued, async () => {
    const wasPending = inbox.agent.markers.pendingQuestionsMessageId === row.id;
    setMarkers(inbox, {
      dismissedQuestionsMessageId: row.id,
      ...(wasPending && { pendingQuestionsMessageId: '' }),
    });
    const messageMetadata = { type: 'questions_dismissed', dismissedQuestionsMessageId: row.id };
    return queueMessage(inbox, { content: DISMISSED, messageMetadata });
  });
}
