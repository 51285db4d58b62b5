import type { Tx } from '@landq/database';
import type { Partitioned, Topic } from './topic';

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
  tx: Tx,
  topic: Topic<Payload>,
  input: Payload,
  { delayMs = 0 }: { delayMs?: number } = {},
): Promise<'published' | 'duplicate'> {
  // Parsing also puts the keys in the schema's order, so equal payloads are equal text.
  const payload = topic.payload.parse(input);
  const text = JSON.stringify(payload);
  const id = topic.intent(payload);
  const key = [topic.name, payload.queue, id];
  const now = Date.now();

  const inserted = await tx.insertOnce(
    'INSERT INTO messages (topic, queue, id, payload, created_at, due_at) VALUES (?)',
    [[...key, text, now, now + delayMs]],
  );
  if (inserted) {
    const published: Published = {
      topic: topic.name,
      queue: payload.queue,
      seq: inserted.insertId,
      delayMs,
      copy: { id, payload: text },
    };
    tx.afterCommit('published', published);
    return 'published';
  }

  const [first] = await tx.rows<{ payload: string }>(
    'SELECT payload FROM messages WHERE topic = ? AND queue = ? AND id = ?',
    key,
  );
  if (first && first.payload !== text) {
    throw new Error(`${id} was already published on ${topic.name} with another payload`);
  }
  return 'duplicate';
}
