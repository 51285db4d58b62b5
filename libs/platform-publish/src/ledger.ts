import type { Transaction } from './transaction';

/** The columns of `messages` that publishing writes. `@landq/platform-consume` owns the rest. */
interface NewMessage {
  topic: string;
  queue: string;
  id: string;
  payload: string;
  created_at: number;
  due_at: number;
}

// These two statements are plain SQL. Every `landq` command imports this lib, and Kysely is slow to load.

/** Returns the new row's number, or undefined if the topic and queue already have a message with this ID. */
export async function insertMessage(tx: Transaction, message: NewMessage): Promise<number | undefined> {
  const { topic, queue, id, payload, created_at, due_at } = message;
  const insert = 'INSERT INTO messages (topic, queue, id, payload, created_at, due_at) VALUES (?)';
  return (await tx.insertOnce(insert, [[topic, queue, id, payload, created_at, due_at]]))?.insertId;
}

export async function storedPayload(
  tx: Transaction,
  key: Pick<NewMessage, 'topic' | 'queue' | 'id'>,
): Promise<string | undefined> {
  const [row] = await tx.rows<Pick<NewMessage, 'payload'>>(
    'SELECT payload FROM messages WHERE topic = ? AND queue = ? AND id = ?',
    [key.topic, key.queue, key.id],
  );
  return row?.payload;
}
