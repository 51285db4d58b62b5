import { PIPELINE, requestId, requestNumberOf, UserError } from '@landq/contracts';
import { type DeadLetter, listOpenDeadLetters, updateDeadLetter } from '@landq/platform-consume';
import {
  type Doer,
  findRequestsWithChanges,
  type LockedQueue,
  recordAction,
  type RequestRow,
} from '@landq/storage';

/** The request that a dead letter held up, if it belongs to one. */
export const requestHeldUpBy = ({ topic, entity }: DeadLetter): number | undefined =>
  PIPELINE.some(({ name }) => name === topic) ? requestNumberOf(entity ?? '') : undefined;

async function close({ tx, now }: LockedQueue, letter: DeadLetter, outcome: string): Promise<DeadLetter> {
  const changes = { closedAt: now, outcome };
  await updateDeadLetter(tx, letter, changes);
  return { ...letter, ...changes };
}

/** Closes the dead letters that held up a change which has now landed, in this request or in an earlier one. */
export async function closeDeadLettersOf(locked: LockedQueue, landed: RequestRow): Promise<void> {
  const { tx, queue } = locked;
  const open = (await listOpenDeadLetters(tx, queue)).filter(({ awaitsResume }) => !awaitsResume);
  if (open.length === 0) return;
  const related = await findRequestsWithChanges(tx, queue, landed.changes);
  for (const letter of open) {
    const request = requestHeldUpBy(letter);
    if (request !== undefined && request <= landed.n && related.includes(request))
      await close(locked, letter, `Its change landed as ${requestId(queue, landed.n)}.`);
  }
}

export async function dismissDeadLetter(
  locked: LockedQueue,
  letter: DeadLetter,
  doer: Doer,
): Promise<DeadLetter> {
  const refusal = (why: string): UserError => new UserError('wrong-state', `Dead letter ${letter.n} ${why}`);
  if (letter.closedAt !== null) throw refusal('is closed already.');
  if (letter.resolution === null) throw refusal('has not been handled yet. Is dlq running?');
  if (letter.awaitsResume)
    throw refusal('holds a message that the queue needs. Resume the queue, which delivers it again.');

  await recordAction(locked, 'dismiss', doer, `dismissed dead letter ${letter.n}`, requestHeldUpBy(letter));
  const reason = doer.reason?.trim();
  return close(locked, letter, `${doer.actor} dismissed it${reason ? `: ${reason}` : '.'}`);
}
