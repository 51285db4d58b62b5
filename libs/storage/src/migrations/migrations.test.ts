import { migrate } from '@landq/database';
import { freshDatabase } from '@landq/testing';
import { createQueues, migrations } from '../index';

const upgrader = { config: { queues: {} }, dataDir: __dirname };

let store;
beforeEach(async () => (store = await freshDatabase()));
afterEach(() => store.drop());

test('each migration applies on stored data, also when a crash left it unrecorded', async () => {
  const { db } = store;
  for (const [index, { version }] of migrations.entries()) {
    const known = migrations.slice(0, index + 1);
    expect(await migrate(db, known, upgrader)).toEqual([version]);
    await createQueues(db, [`since-${version}`]);

    await db.run('DELETE FROM migrations WHERE version = ?', [version]);
    expect(await migrate(db, known, upgrader)).toEqual([version]);
    expect(await db.rows('SELECT name FROM queues')).toHaveLength(index + 1);
  }
});

test('every table compares text exactly', async () => {
  await migrate(store.db, migrations);
  const collations = await store.db.rows(
    'SELECT DISTINCT table_collation AS name FROM information_schema.tables WHERE table_schema = DATABASE()',
  );
  expect(collations).toEqual([{ name: 'utf8mb4_bin' }]);
});

test('a pass that forgave a failed test no longer counts, and a clean one does', async () => {
  const { db } = store;
  await migrate(db, migrations.slice(0, 14));
  const details = [null, 'its flaky tests passed when rerun', 'only quarantined tests failed'];
  await db.run(
    'INSERT INTO builds (queue, n, status, live, batches, vouches, covers, target_version, target_sha, created_at, settings, detail, ended_at) VALUES ?',
    [details.map((detail, n) => ['main', n, 'passed', true, '[]', 0, '[]', 0, '', 0, 'present', detail, 1])],
  );
  await migrate(db, migrations);
  expect(await db.rows("SELECT n FROM jobs WHERE standing = 'open' OR settings = 'present'")).toEqual([
    { n: 0 },
  ]);
});
