import { migrate } from '@landq/database';
import { freshDatabase } from '@landq/testing';
import { createQueues, migrations } from '../index';

let store;
beforeEach(async () => (store = await freshDatabase()));
afterEach(() => store.drop());

test('each migration applies on stored data, also when a crash left it unrecorded', async () => {
  const { db } = store;
  for (const [index, { version }] of migrations.entries()) {
    const known = migrations.slice(0, index + 1);
    expect(await migrate(db, known)).toEqual([version]);
    await createQueues(db, [`since-${version}`]);

    await db.run('DELETE FROM migrations WHERE version = ?', [version]);
    expect(await migrate(db, known)).toEqual([version]);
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
