import { type Database, deleteInSteps, type Sql, table } from '@landq/database';

export interface Message {
  seq: number;
  topic: string;
  queue: string;
  id: string;
  /** JSON text, kept as it was published. */
  payload: string;
  state: 'pending' | 'consumed' | 'dead';
  /** Failed deliveries of any kind, and those among them that were no transient fault. */
  attempts: number;
  failures: number;
  fault: string | null;
  createdAt: number;
  dueAt: number;
  /** Null exactly while it is pending. */
  endedAt: number | null;
}

export const messages = table<Message>('messages', { key: ['seq'] });

const MAX_BACKOFF_MS = 9_000;

/** Capped so that, with delivery, retries stay at most 10 s apart. */
export const backoffMs = (attempts: number): number => Math.min(MAX_BACKOFF_MS, 100 * 2 ** (attempts - 1));

/** Answers whether any was still pending. A copy that differs from its row, as after a restore, marks nothing. */
export async function markConsumed(
  sql: Sql,
  seqs: number[],
  copy?: Pick<Message, 'id' | 'payload'>,
): Promise<boolean> {
  const [same, values] = copy ? ['AND id = ? AND payload = ?', [copy.id, copy.payload]] : ['', []];
  const { affectedRows } = await sql.run(
    `UPDATE messages SET state = 'consumed', ended_at = ? WHERE seq IN (?) AND state = 'pending' ${same}`,
    [Date.now(), seqs, ...values],
  );
  return affectedRows > 0;
}

/** The messages of one partition that a single run of a collapsing controller answers, oldest first. */
export async function pendingSeqs(sql: Sql, topic: string, queue: string): Promise<number[]> {
  const rows = await sql.rows<{ seq: number }>(
    'SELECT seq FROM messages FORCE INDEX (unended) WHERE ended_at IS NULL AND topic = ? AND queue = ? ORDER BY seq',
    [topic, queue],
  );
  return rows.map((row) => row.seq);
}

export function overdue(
  sql: Sql,
  topic: string,
  dueBefore: number,
): Promise<Pick<Message, 'topic' | 'queue' | 'seq'>[]> {
  return messages.pick(
    sql,
    ['topic', 'queue', 'seq'],
    'FORCE INDEX (unended) WHERE ended_at IS NULL AND topic = ? AND due_at < ? ORDER BY seq LIMIT 1000',
    [topic, dueBefore],
  );
}

/** Deletes by age alone, so it keeps up however busy a partition is. */
export function forgetConsumed(db: Database, before: number): Promise<void> {
  return deleteInSteps(db, 'messages WHERE ended_at < ?', [before]);
}

export function listMessages(sql: Sql, queue: string, before: number, limit: number): Promise<Message[]> {
  return messages.select(sql, 'WHERE queue = ? AND seq < ? ORDER BY seq DESC LIMIT ?', [
    queue,
    before,
    limit,
  ]);
}

/** What the oldest message that is being retried on these topics last ran into. */
export async function currentFault(sql: Sql, queue: string, topics: string[]): Promise<string | undefined> {
  const [oldest] = await messages.pick(
    sql,
    ['fault'],
    `FORCE INDEX (unended) WHERE ended_at IS NULL AND topic IN (?) AND queue = ? AND fault IS NOT NULL
     ORDER BY seq LIMIT 1`,
    [topics, queue],
  );
  return oldest?.fault ?? undefined;
}
