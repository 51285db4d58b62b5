import { insertMessage, storedPayload } from './ledger';
import type { Partitioned, Topic } from './topic';
import type { Transaction } from './transaction';

/** A ledger row that is ready for delivery. */
export interface Published {
  topic: string;
  queue: string;
  seq: number;
  delayMs: number;
  copy?: { id: string; payload: string };
}

/** Writes the message to the ledger in the caller's transaction. It is delivered once that commits. */
export async function publish<Payload extends Partitioned>(
  tx: Transaction,
  topic: Topic<Payload>,
  input: Payload,
  { delayMs = 0 }: { delayMs?: number } = {},
): Promise<'published' | 'duplicate'> {
  // Parsing also puts the keys in the schema's order, so equal payloads are equal text.
  const payload = topic.payload.parse(input);
  const text = JSON.stringify(payload);
  const id = topic.intent(payload);
  const key = { topic: topic.name, queue: payload.queue, id };
  const now = Date.now();

  const seq = await insertMessage(tx, { ...key, payload: text, created_at: now, due_at: now + delayMs });
  if (seq !== undefined) {
    const copy = { id, payload: text };
    const published: Published = { topic: topic.name, queue: payload.queue, seq, delayMs, copy };
    tx.afterCommit('published', published);
    return 'published';
  }

  const first = await storedPayload(tx, key);
  if (first !== undefined && first !== text) {
    throw new Error(`${id} was already published on ${topic.name} with another payload`);
  }
  return 'duplicate';
}
