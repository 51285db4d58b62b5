import { type Database, table, type Tx } from '@landq/database';
import { EntityFault, isTransient, messageOf } from '@landq/faults';
import { defineTopic, intentId, publish, type Published } from '@landq/platform-publish';
import { z } from 'zod';
import { backoffMs, type Message, messages } from './ledger';

export interface DeadLetter extends Pick<Message, 'queue' | 'topic' | 'id' | 'payload' | 'createdAt'> {
  n: number;
  error: string;
  /** The entity that the failure named, if it named one. */
  entity: string | null;
  /** What `dlq` did about it. */
  resolution: string | null;
  /** It paused its queue, and resuming the queue delivers it again. */
  awaitsResume: boolean;
  redrivenAt: number | null;
}

export const deadLetters = table<DeadLetter>('dead_letters', {
  key: ['queue', 'n'],
  flags: ['awaitsResume'],
});

export const deadLettered = defineTopic({
  name: 'dlq',
  payload: z.object({ queue: z.string(), letter: z.number() }),
  intent: ({ queue, letter }) => intentId(`${queue}/dead-letter/${letter}`),
});

const MAX_FAILURES = 3;
const MAX_FAULT_LENGTH = 2_000;

/** Counts a failed delivery. It answers the wait before the next, or null when there is to be none. */
export function recordFailure(db: Database, seq: number, error: unknown): Promise<number | null> {
  return db.transaction(async (tx) => {
    const [message] = await messages.select(tx, 'WHERE seq = ? FOR UPDATE', [seq]);
    if (message?.state !== 'pending') return null;

    const attempts = message.attempts + 1;
    const failures = message.failures + (isTransient(error) ? 0 : 1);
    const fault = messageOf(error).slice(0, MAX_FAULT_LENGTH);
    const delayMs = backoffMs(attempts);
    await messages.update(tx, message, { attempts, failures, fault, dueAt: Date.now() + delayMs });
    // There is nobody behind dlq, so its own messages are retried for ever.
    if (failures < MAX_FAILURES || message.topic === deadLettered.name) return delayMs;

    await bury(tx, message, error instanceof EntityFault ? error.entity : null);
    return null;
  });
}

async function bury(tx: Tx, message: Message, entity: string | null): Promise<void> {
  const { queue, topic, id, payload, fault } = message;
  await messages.update(tx, message, { state: 'dead', endedAt: Date.now() });
  const { insertId } = await tx.run(
    'INSERT INTO dead_letters (queue, topic, id, payload, error, entity, created_at) VALUES (?)',
    [[queue, topic, id, payload, fault, entity, Date.now()]],
  );
  await publish(tx, deadLettered, { queue, letter: insertId });
}

/** Delivers a dead letter's message again, under its own ID, even if the ledger has since forgotten it. */
export async function redrive(tx: Tx, letter: DeadLetter): Promise<void> {
  const { topic, queue, id, payload } = letter;
  const now = Date.now();
  await tx.run('DELETE FROM messages WHERE topic = ? AND queue = ? AND id = ?', [topic, queue, id]);
  const { insertId } = await tx.run(
    'INSERT INTO messages (topic, queue, id, payload, created_at, due_at) VALUES (?)',
    [[topic, queue, id, payload, now, now]],
  );
  tx.afterCommit('published', { topic, queue, seq: insertId, delayMs: 0 } satisfies Published);
  await deadLetters.update(tx, letter, { redrivenAt: now, awaitsResume: false });
}
