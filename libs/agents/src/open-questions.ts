import type { MessageMetadata } from '@landq/contracts';
import type { AgentRow } from '@landq/storage';

/** The ID of the row whose questions a message answers. */
export function questionsAnsweredBy(metadata: MessageMetadata | undefined): string | undefined {
  const id = metadata?.type === 'question_answers' && metadata.answeredQuestionsMessageId;
  return typeof id === 'string' ? id : undefined;
}

/** The rows whose questions still need a person, oldest first. An answer counts from when it is queued. */
export function openQuestionsOf({
  earlierQuestions,
  markers,
  entries,
}: Pick<AgentRow, 'earlierQuestions' | 'markers' | 'entries'>): string[] {
  const answered = entries.map(({ metadata }) => questionsAnsweredBy(metadata));
  return [...(earlierQuestions ?? []), markers.pendingQuestionsMessageId ?? ''].filter(
    (id) => id !== '' && !answered.includes(id),
  );
}
