import { TransientFault } from '@landq/faults';
import { freshDatabase, waitFor } from '@landq/testing';
import { z } from 'zod';
import {
  createTable,
  encoderOf,
  fenceOffWorkers,
  flag,
  joinGeneration,
  json,
  migrate,
  openDatabase,
  queryOn,
} from './index';

let store, db;
beforeEach(async () => ({ db } = store = await freshDatabase()));
afterEach(() => store.drop());

const first = {
  version: 1,
  name: 'notes',
  statements: [createTable('notes', 'n INT PRIMARY KEY, body TEXT')],
};
const second = { version: 2, name: 'tags', statements: [createTable('tags', 'n INT PRIMARY KEY')] };

test('replicas that start together migrate once', async () => {
  const applied = await Promise.all([1, 2, 3].map(() => migrate(db, [first, second])));
  expect(applied.flat()).toEqual([1, 2]);
});

test('an upgrade applies only what is new, and keeps the rows', async () => {
  await migrate(db, [first]);
  await db.run("INSERT INTO notes VALUES (1, 'kept')");
  expect(await migrate(db, [first, second])).toEqual([2]);
  expect(await db.rows('SELECT body FROM notes')).toEqual([{ body: 'kept' }]);
});

test('a worker reads and writes until a restore fences it off, and never again', async () => {
  const worker = await openDatabase(store.mysqlUrl);
  const onFenced = jest.fn();
  try {
    await joinGeneration(worker, onFenced);
    await worker.consistently((sql) => sql.rows('SELECT 1'));
    await db.session((session) => fenceOffWorkers(session, db.name));
    await waitFor('it to notice', async () => {
      await expect(worker.transaction((tx) => tx.rows('SELECT 1'))).rejects.toThrow(TransientFault);
      return onFenced.mock.calls.length > 0;
    });
    await expect(worker.rows('SELECT 1')).rejects.toThrow(TransientFault);
  } finally {
    await worker.close();
  }
});

test("a newer landq's schema is refused", async () => {
  await migrate(db, [first, second]);
  await expect(migrate(db, [first])).rejects.toThrow('schema version 2, from a newer landq');
});

test('any text and any JSON come back as they were stored', async () => {
  await migrate(db, [first]);
  const Note = z.object({ n: z.number(), body: json(z.unknown()) });
  const body = { z: "'; DROP TABLE notes; -- ? \\ \0 🚂", a_b: [null, { toSqlString: 1 }] };
  await queryOn(db)
    .insertInto('notes')
    .values(encoderOf(Note)({ n: 1, body }))
    .execute();
  const stored = Note.parse(await queryOn(db).selectFrom('notes').selectAll().executeTakeFirst());
  expect(JSON.stringify(stored.body)).toBe(JSON.stringify(body));
});

test('a JSON column of the wrong shape is refused, in both directions, with its name', () => {
  const Note = z.object({ done: flag, tags: json(z.array(z.string())) });
  expect(Note.parse({ done: 1, tags: '["a"]' })).toEqual({ done: true, tags: ['a'] });
  expect(() => Note.parse({ done: 0, tags: '[1]' })).toThrow('tags');
  expect(() => Note.parse({ done: 0, tags: '["cut sh' })).toThrow('tags');
  expect(() => encoderOf(Note)({ tags: [1] })).toThrow('tags');
});

test('a migration that adds a column or an index can be repeated, and other errors still stop it', async () => {
  const statements = [
    'ALTER TABLE notes ADD COLUMN done BOOLEAN',
    'ALTER TABLE notes ADD KEY by_done (done)',
  ];
  await migrate(db, [first, { version: 2, name: 'done', statements: [...statements, ...statements] }]);
  expect(await db.rows('SELECT done FROM notes FORCE INDEX (by_done)')).toEqual([]);

  const wrong = { version: 3, name: 'wrong', statements: ['ALTER TABLE notes ADD KEY by_none (none)'] };
  await expect(migrate(db, [first, second, wrong])).rejects.toThrow('none');
});

test('a deadlock is retried', async () => {
  await migrate(db, [first]);
  await db.run("INSERT INTO notes VALUES (1, ''), (2, '')");
  let arrive;
  let holding = 0;
  const bothHold = new Promise((resolve) => (arrive = () => ++holding === 2 && resolve(null)));
  const append = (tx, n) => tx.run("UPDATE notes SET body = CONCAT(body, 'x') WHERE n = ?", [n]);
  const cross = (a, b) =>
    db.transaction(async (tx) => {
      await append(tx, a);
      arrive();
      await bothHold;
      await append(tx, b);
    });

  await Promise.all([cross(1, 2), cross(2, 1)]);
  expect(holding).toBe(3);
  expect(await db.rows('SELECT body FROM notes')).toEqual([{ body: 'xx' }, { body: 'xx' }]);
});

test('a wrong statement is a permanent fault, and a lost connection a transient one', async () => {
  await expect(db.run('SELEC 1')).rejects.not.toBeInstanceOf(TransientFault);
  await expect(db.session((sql) => sql.run('KILL CONNECTION_ID()'))).rejects.toBeInstanceOf(TransientFault);
});

test('a broken constraint is a permanent fault', async () => {
  await db.run('CREATE TABLE positive (n INT CHECK (n > 0))');
  await expect(db.run('INSERT INTO positive VALUES (0)')).rejects.not.toBeInstanceOf(TransientFault);
});

test('a transaction that goes silent loses its locks, and commits nothing', async () => {
  await migrate(db, [first]);
  await db.run("INSERT INTO notes VALUES (1, '')");
  const append = (tx, text) => tx.run('UPDATE notes SET body = CONCAT(body, ?) WHERE n = 1', [text]);

  const silent = db.transaction(async (tx) => {
    await append(tx, 'silent');
    await db.transaction((other) => append(other, 'waited'));
  });
  await expect(silent).rejects.toBeInstanceOf(TransientFault);
  expect(await db.rows('SELECT body FROM notes')).toEqual([{ body: 'waited' }]);
});

test('a wrong URL is refused without being repeated', async () => {
  await expect(openDatabase('postgres://me:secret@localhost/db')).rejects.toThrow(
    /^LANDQ_MYSQL_URL must look like/,
  );
});

describe('a named lock', () => {
  let other;
  beforeEach(async () => (other = await openDatabase(store.mysqlUrl)));
  afterEach(() => other.close());

  test('has one holder, in this process or another, until it is released', async () => {
    const locks = await Promise.all([db.tryLock('a'), db.tryLock('a'), db.tryLock('b')]);
    expect(locks.map(Boolean)).toEqual([true, false, true]);
    expect(await other.tryLock('a')).toBeUndefined();

    await locks[0].release();
    const taken = await other.tryLock('a');
    expect(taken).toBeDefined();
    expect(await other.tryLock('b')).toBeUndefined();
    await Promise.all([taken.release(), locks[2].release()]);
  });

  test('is freed when its holder disconnects', async () => {
    const held = await other.tryLock('a');
    await other.close();
    const taken = await waitFor('the lock to be free', () => db.tryLock('a'));
    expect(await db.tryLock('a')).toBeUndefined();
    await Promise.all([held.release(), taken.release()]);
  });

  test('is not shared with another database on the server', async () => {
    const neighbour = await freshDatabase();
    const locks = [await db.tryLock('a'), await neighbour.db.tryLock('a')];
    await Promise.all(locks.map((lock) => lock?.release()));
    await neighbour.drop();
    expect(locks.map(Boolean)).toEqual([true, true]);
  });
});
