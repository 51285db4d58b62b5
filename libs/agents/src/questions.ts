import { AGENT_LIMITS, Enqueued, type Question, UserError } from '@landq/contracts';
import type { Turn } from '@landq/storage';
import { closeQuestions, type LockedAgent, runOnce, setMarkers } from './locked-agent';
import { queueMessage } from './messages';
import { checkUnanswered, hasQuestions } from './one-answer';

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
  if (!(await hasQuestions(locked, messageId))) {
    throw new UserError('not-found', `There is no message ${JSON.stringify(messageId)} with questions.`);
  }
  await runOnce(locked, `dismissal ${messageId}`, Enqueued, async () => {
    await checkUnanswered(locked, messageId);
    const wasPending = closeQuestions(locked, messageId);
    setMarkers(locked, {
      dismissedQuestionsMessageId: messageId,
      ...(wasPending && { pendingQuestionsMessageId: '' }),
    });
    const messageMetadata = { type: 'questions_dismissed', dismissedQuestionsMessageId: messageId };
    return queueMessage(locked, { content: DISMISSED, messageMetadata });
  });
}
