import { AGENT_LIMITS, Enqueued, type Question, UserError } from '@landq/contracts';
import type { Turn } from '@landq/storage';
import { closeQuestions, type LockedAgent, runOnce, setMarkers } from './locked-agent';
import { queueMessage } from './messages';
import { findRow } from './transcript';

const DISMISSED =
  'Your questions were dismissed without an answer. Do not ask them again; use your own judgement.';

/** Adds a question to the open turn. People see it when the turn ends. */
export function askQuestion({ agent }: LockedAgent, turn: Turn, question: Question): void {
  if (turn.questions.length >= AGENT_LIMITS.questionsPerTurn) {
    throw new UserError(
      'invalid-params',
      `A turn has a limit of ${AGENT_LIMITS.questionsPerTurn} questions.`,
    );
  }
  agent.turn = { ...turn, questions: [...turn.questions, question] };
}

export async function dismissQuestions(locked: LockedAgent, messageId: string): Promise<void> {
  const row = await findRow(locked, messageId);
  if (!row?.blocks.some(({ type }) => type === 'question')) {
    throw new UserError('not-found', `There is no message ${JSON.stringify(messageId)} with questions.`);
  }
  await runOnce(locked, `dismissal ${row.id}`, Enqueued, async () => {
    const wasPending = closeQuestions(locked, row.id);
    setMarkers(locked, {
      dismissedQuestionsMessageId: row.id,
      ...(wasPending && { pendingQuestionsMessageId: '' }),
    });
    const messageMetadata = { type: 'questions_dismissed', dismissedQuestionsMessageId: row.id };
    return queueMessage(locked, { content: DISMISSED, messageMetadata });
  });
}
