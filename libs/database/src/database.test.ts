import { TransientFault } from '@landq/faults';
import { freshDatabase } from '@landq/testing';
import { createTable, migrate, openDatabase, table } from './index';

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

test("a newer landq's schema is refused", async () => {
  await migrate(db, [first, second]);
  await expect(migrate(db, [first])).rejects.toThrow('schema version 2, from a newer landq');
});

test('any text and any JSON come back as they were stored', async () => {
  await migrate(db, [first]);
  const notes = table<{ n: number; body: unknown }>('notes', { key: ['n'], json: ['body'] });
  const body = { z: "'; DROP TABLE notes; -- ? \\ \0 🚂", a: [null, { toSqlString: 1 }] };
  await notes.insert(db, { n: 1, body });
  expect(JSON.stringify((await notes.get(db, 1)).body)).toBe(JSON.stringify(body));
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

test('a wrong statement lasts, and a lost connection passes', async () => {
  await expect(db.run('SELEC 1')).rejects.not.toBeInstanceOf(TransientFault);
  await expect(db.session((sql) => sql.run('KILL CONNECTION_ID()'))).rejects.toBeInstanceOf(TransientFault);
});

test('a broken constraint lasts', async () => {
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
