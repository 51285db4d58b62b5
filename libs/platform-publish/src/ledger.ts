import { DummyDriver, Kysely, MysqlAdapter, MysqlIntrospector, MysqlQueryCompiler } from 'kysely';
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

// It only compiles queries, since they must run in the caller's transaction.
const builder = new Kysely<{ messages: NewMessage }>({
  dialect: {
    createDriver: () => new DummyDriver(),
    createAdapter: () => new MysqlAdapter(),
    createQueryCompiler: () => new MysqlQueryCompiler(),
    createIntrospector: (db) => new MysqlIntrospector(db),
  },
});

/** Returns the new row's number, or undefined if the topic and queue already have a message with this ID. */
export async function insertMessage(tx: Transaction, message: NewMessage): Promise<number | undefined> {
  const { sql, parameters } = builder.insertInto('messages').values(message).compile();
  return (await tx.insertOnce(sql, [...parameters]))?.insertId;
}

export async function storedPayload(
  tx: Transaction,
  key: Pick<NewMessage, 'topic' | 'queue' | 'id'>,
): Promise<string | undefined> {
  const { sql, parameters } = builder
    .selectFrom('messages')
    .select('payload')
    .where((eb) => eb.and(key))
    .compile();
  const [row] = await tx.rows<Pick<NewMessage, 'payload'>>(sql, [...parameters]);
  return row?.payload;
}
