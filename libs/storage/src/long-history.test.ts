import { migrate } from '@landq/database';
import { freshDatabase } from '@landq/testing';
import {
  countInFlightByStatus,
  countSlotsInUse,
  createQueues,
  getQueue,
  listBuilds,
  listRequests,
  migrations,
  oldestInFlightAt,
} from './index';

const ENDED = 5_000;
const PAGE = { before: Number.MAX_SAFE_INTEGER, limit: 3 };
const SHA = '0'.repeat(40);

let store;
beforeAll(async () => {
  const { db } = (store = await freshDatabase());
  await migrate(
    db,
    migrations.filter(({ version }) => version < 7),
  );
  await createQueues(db, ['main']);
  const numbers = Array.from({ length: ENDED }, (_, at) => at + 1);
  const statusOf = (n) => (n <= 2 ? 'cancelled' : n % 2 ? 'rejected' : 'landed');
  const ending = (status) =>
    JSON.stringify({ status, reason: { kind: 'internal', message: '' }, landedSha: SHA });
  await db.run(
    'INSERT INTO requests (queue, n, status, changes, strategy, priority, shas_hash, tip_seen, history, ending, created_at, ended_at) VALUES ?',
    [
      numbers.map((n) => [
        'main',
        n,
        statusOf(n),
        '[]',
        'squash',
        0,
        SHA,
        SHA,
        '[]',
        ending(statusOf(n)),
        n,
        n,
      ]),
    ],
  );
  await db.run(
    'INSERT INTO builds (queue, n, status, live, batches, vouches, covers, target_version, target_sha, created_at, ended_at) VALUES ?',
    [numbers.map((n) => ['main', n, n % 2 ? 'lost' : 'cancelled', false, '[]', 0, '[]', 0, SHA, n, n])],
  );
  await migrate(db, migrations, { config: { queues: {} }, dataDir: __dirname });
});
afterAll(() => store.drop());

/** Returns what `read` returns, and fails if MySQL read more than a few rows for it. */
const cheaply = (read) =>
  store.db.session(async (db) => {
    const rowsRead = async () =>
      (await db.rows("SHOW SESSION STATUS LIKE 'Handler_read_%'"))
        .filter((row) => /_(key|next|prev)$/.test(row.Variable_name))
        .reduce((sum, row) => sum + Number(row.Value), 0);
    const before = await rowsRead();
    const result = await read(db);
    expect((await rowsRead()) - before).toBeLessThan(ENDED / 5);
    return result;
  });

test('a list by several statuses reads about as many rows as it returns', async () => {
  const numbers = (rows) => rows.map(({ n }) => n);
  const requests = (statuses) => cheaply((db) => listRequests(db, 'main', statuses, PAGE)).then(numbers);
  expect(await requests(['landed', 'rejected', 'landed'])).toEqual([ENDED, ENDED - 1, ENDED - 2]);
  expect(await requests(['cancelled', 'error'])).toEqual([2, 1]);
  const builds = await cheaply((db) => listBuilds(db, 'main', { status: ['lost', 'passed'] }, PAGE));
  expect(numbers(builds)).toEqual([ENDED - 1, ENDED - 3, ENDED - 5]);
});

test('the figures for metrics read no ended request, and an upgrade counts those that were there', async () => {
  expect(await cheaply((db) => countInFlightByStatus(db, 'main'))).toEqual([]);
  expect(await cheaply((db) => oldestInFlightAt(db, 'main'))).toBeNull();
  expect(await cheaply((db) => countSlotsInUse(db, 'build', 'main'))).toBe(0);
  expect(await getQueue(store.db, 'main')).toMatchObject({
    landedCount: ENDED / 2 - 1,
    rejectedCount: ENDED / 2 - 1,
    cancelledCount: 2,
    errorCount: 0,
  });
});
