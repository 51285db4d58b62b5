import { migrate, openDatabase } from '@landq/database';
import { openBus } from '@landq/platform-consume';
import * as library from '@landq/platform-publish';
import { migrations } from '@landq/storage';
import { pino } from 'pino';
import { z } from 'zod';
import { EmptyDatabase, type ServerUrls } from '../support/database';
import type { Facts } from '../support/pin';
import { masked } from './shapes';

const { defineTopic, intentId, publish, ring, uniqueId } = library;

const KINDS = ['batch', 'build', 'landing', 'agent', 'validation', 'commit', 'dead-letter'];

const ID_ARGUMENTS: Parameters<typeof intentId>[] = [
  ['main'],
  ['main/7'],
  ...KINDS.map((kind): [string, string] => [`main/${kind}/7`, 'merged']),
  ['main/batch/7', 'build-signal', 3, 'passed'],
  ['main/7', 'a/b', 'c d', 'é'],
  ['main', 'x'.repeat(395)],
  ['main', 'x'.repeat(396)],
  ['main/batch/7', ''],
  ['main/batch'],
  ['main/batch/7/merged'],
  ['main', 'batch', 7],
  ['main', 7],
  [''],
];

const topic = defineTopic({
  name: 'pinned',
  payload: z.object({ queue: z.string(), n: z.number(), note: z.string() }),
  intent: ({ queue, n }) => intentId(`${queue}/${n}`, 'seen'),
});

async function answerOf(work: () => unknown): Promise<unknown> {
  try {
    return await work();
  } catch {
    return 'throws';
  }
}

async function readPublishing({ mysqlUrl, redisUrl }: ServerUrls): Promise<Facts> {
  const database = await EmptyDatabase.create(mysqlUrl);
  const db = await openDatabase(database.url);
  const bus = await openBus(db, redisUrl, pino({ level: 'silent' }));
  try {
    await migrate(db, migrations.slice(0, 1));
    const published = (payload: object, delayMs?: number): Promise<unknown> =>
      answerOf(() => db.transaction((tx) => publish(tx, topic, payload as never, { delayMs })));
    const heard = new Promise((resolve) => bus.listen('pinned', resolve));

    return {
      'publish a first time': await published({ queue: 'main', n: 1, note: 'a' }),
      'publish the same, with its keys in another order': await published({ note: 'a', n: 1, queue: 'main' }),
      'publish another payload under the same ID': await published({ queue: 'main', n: 1, note: 'b' }),
      'publish a payload that its topic refuses': await published({ queue: 'main', n: 2 }),
      'publish with a delay': await published({ queue: 'main', n: 3, note: 'a' }, 5_000),
      'publish and ring, then roll back': await answerOf(() =>
        db.transaction(async (tx) => {
          await publish(tx, topic, { queue: 'main', n: 4, note: 'a' });
          ring(tx, 'pinned', 'rolled back');
          throw new Error('roll back');
        }),
      ),
      'first ring that is heard': await db
        .transaction(async (tx) => ring(tx, 'pinned', 'committed'))
        .then(() => heard),
      ledger: await database.query(
        'SELECT topic, queue, id, payload, state, due_at - created_at AS delay FROM messages ORDER BY seq',
      ),
    };
  } finally {
    await bus.close();
    await db.close();
    await database.drop();
  }
}

/** The exports of platform-publish, and what each does. */
export async function readPlatformPublish(servers: ServerUrls): Promise<Facts> {
  const facts: Facts = {};
  for (const [name, value] of Object.entries(library)) facts[`export ${name}`] = typeof value;
  for (const given of ID_ARGUMENTS) {
    facts[`intentId ${JSON.stringify(given)}`] = await answerOf(() => intentId(...given));
  }
  facts.uniqueId = { form: masked(uniqueId('main/7')), repeats: uniqueId('main') === uniqueId('main') };
  return { ...facts, ...(await readPublishing(servers)) };
}
