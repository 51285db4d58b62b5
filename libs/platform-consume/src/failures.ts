import type { Database, Tx } from '@landq/database';
import { EntityFault, isTransient, messageOf } from '@landq/faults';
import { defineTopic, intentId, publish, type Published } from '@landq/platform-publish';
import { z } from 'zod';
import { type DeadLetter, insertDeadLetter, updateDeadLetter } from './dead-letters';
import { backoffMs, lockMessage, replaceMessage, updateMessage } from './ledger';

export const deadLettered = defineTopic({
  name: 'dlq',
  payload: z.object({ queue: z.string(), letter: z.number() }),
  intent: ({ queue, letter }) => intentId(`${queue}/dead-letter/${letter}`),
});

const MAX_FAILURES = 3;
const MAX_FAULT_LENGTH = 2_000;

/** Counts a failed delivery. Returns the wait before the next one, or null if there will be none. */
export function recordFailure(db: Database, seq: number, error: unknown): Promise<number | null> {
  return db.transaction(async (tx) => {
    const message = await lockMessage(tx, seq);
    if (message?.state !== 'pending') return null;

    const attempts = message.attempts + 1;
    const failures = message.failures + (isTransient(error) ? 0 : 1);
    const fault = messageOf(error).slice(0, MAX_FAULT_LENGTH);
    const delayMs = backoffMs(attempts);
    await updateMessage(tx, seq, { attempts, failures, fault, dueAt: Date.now() + delayMs });
    // No worker handles dead letters of `dlq` itself, so its messages are retried for ever.
    if (failures < MAX_FAILURES || message.topic === deadLettered.name) return delayMs;

    const { queue, topic, id, payload } = message;
    const entity = error instanceof EntityFault ? error.entity : null;
    await updateMessage(tx, seq, { state: 'dead', endedAt: Date.now() });
    const letter = await insertDeadLetter(tx, { queue, topic, id, payload, error: fault, entity });
    await publish(tx, deadLettered, { queue, letter });
    return null;
  });
}

/** Delivers a dead letter's message again under its own ID, and returns the updated letter. */
export async function redrive(tx: Tx, letter: DeadLetter): Promise<DeadLetter> {
  const { topic, queue } = letter;
  const seq = await replaceMessage(tx, letter);
  tx.afterCommit('published', { topic, queue, seq, delayMs: 0 } satisfies Published);
  const now = Date.now();
  const changes = { redrivenAt: now, awaitsResume: false, closedAt: letter.closedAt ?? now, outcome: null };
  await updateDeadLetter(tx, letter, changes);
  return { ...letter, ...changes };
}
