import { UserError } from '@landq/contracts';
import type { LockedAgent } from './locked-agent';
import { openQuestionsOf } from './open-questions';
import { findRow } from './transcript';

export const hasQuestions = async (locked: LockedAgent, rowId: string): Promise<boolean> =>
  (await findRow(locked, rowId))?.blocks.some(({ type }) => type === 'question') ?? false;

/** Refuses a second answer or dismissal. An ID that names no questions is only metadata, and passes. */
export async function checkUnanswered(locked: LockedAgent, rowId: string | undefined): Promise<void> {
  if (!rowId || openQuestionsOf(locked.agent).includes(rowId) || !(await hasQuestions(locked, rowId))) return;
  throw new UserError(
    'conflict',
    'Those questions have been answered or closed already, so nothing was sent. To add to that, send a plain message.',
  );
}
