import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseConfig, settingsOf } from '@landq/config';
import { migrate } from '@landq/database';
import { freshDatabase } from '@landq/testing';
import {
  createQueues,
  findLatestRevert,
  getQueue,
  getRequest,
  listActions,
  listChangesAwaitingOwner,
  listHoldsAfter,
  listOpenHolds,
  migrations,
  readOpenReply,
} from '../index';

const sha = (digit) => String(digit).repeat(40);
const configWith = (command) =>
  `queues: { main: { repo: 'https://me:secret@example.com/shop.git', build: { command: ${command} } } }`;

let store;
let upgrader;
beforeEach(async () => {
  store = await freshDatabase();
  await migrate(store.db, migrations.slice(0, 14));
  await createQueues(store.db, ['main']);
  const folder = mkdtempSync(join(tmpdir(), 'landq-upgrade-'));
  const configFile = join(folder, 'landq.yaml');
  const config = parseConfig(configWith('make'), configFile);
  upgrader = { config, configFile, dataDir: folder, agentClonesDir: join(folder, 'work/agents/disk') };
});
afterEach(() => {
  rmSync(upgrader.dataDir, { recursive: true });
  return store.drop();
});

const insert = (table, row) => store.db.run(`INSERT INTO ${table} SET ?`, [{ queue: 'main', ...row }]);
const setInQueue = (values) => store.db.run('UPDATE queues SET ?', [values]);

/** Each migration runs twice, as after a crash that left it unrecorded. */
async function upgrade() {
  for (let count = 15; count <= migrations.length; count++) {
    const [version] = await migrate(store.db, migrations.slice(0, count), upgrader);
    await store.db.run('DELETE FROM migrations WHERE version = ?', [version]);
    await migrate(store.db, migrations.slice(0, count), upgrader);
  }
}

const insertLanded = (n, more) =>
  insert('requests', {
    n,
    status: 'landed',
    changes: JSON.stringify([{ ref: `fix/cart-${n}`, fullRef: null, sha: sha(0) }]),
    strategy: 'squash',
    priority: 0,
    shas_hash: sha(0),
    tip_seen: sha(0),
    history: '[]',
    ending: JSON.stringify({ status: 'landed', reason: { kind: 'landed', message: '' }, landedSha: sha(n) }),
    created_at: n,
    ended_at: n,
    ...more,
  });

test('results under a reloaded config still count, whatever the file says', async () => {
  const text = configWith('reloaded');
  await store.db.run("INSERT INTO configs SET text = ?, source = '', created_at = 0", [text]);
  const released = '[{"command":"reloaded","timeout":1800000,"startTimeout":300000,"retries":0},"all"]';
  await setInQueue({ settings: createHash('sha1').update(released).digest('hex') });
  await upgrade();
  const { main } = parseConfig(text, upgrader.configFile).queues;
  expect((await getQueue(store.db, 'main')).settings).toBe(settingsOf(main));
  const reordered = Object.fromEntries(Object.entries(main.build).reverse());
  expect(settingsOf({ ...main, build: reordered })).toBe(settingsOf(main));
});

test('an old request can be searched for, and has a destination', async () => {
  await setInQueue({ default_branch: 'refs/heads/trunk', tip: sha(1) });
  await insertLanded(1);
  await upgrade();
  const destination = { repo: 'https://example.com/shop', target: 'trunk' };
  expect(await getRequest(store.db, 'main', 1)).toMatchObject({ destination });
  expect(await getQueue(store.db, 'main')).toMatchObject({ destination });
  expect(await store.db.rows("SELECT request FROM request_terms WHERE term = 'cart'")).toEqual([
    { request: 1 },
  ]);
});

test("an agent's clone in the data folder is copied to where agents now work, and is not deleted", async () => {
  const clone = join(upgrader.dataDir, 'agents/main/1-abcd');
  mkdirSync(clone, { recursive: true });
  writeFileSync(join(clone, 'draft'), 'unsubmitted', { mode: 0o444 });
  await upgrade();
  for (const folder of [clone, join(upgrader.agentClonesDir, 'main/1-abcd')])
    expect(readFileSync(join(folder, 'draft'), 'utf8')).toBe('unsubmitted');
});

test.each([
  ['alice', 'dead letter practice', 'pause', 'alice'],
  [null, null, 'pause', 'unknown'],
  [null, 'dead letter 4 on speculate: a bug', 'dead-letter', 'dlq'],
  ['stovepipe', 'stovepipe found the target red at abc', 'red-head', 'stovepipe'],
])('a pause by %s for "%s" becomes a hold of the kind %s', async (by, reason, kind, owner) => {
  await setInQueue({ paused: true, paused_by: by, pause_reason: reason });
  await upgrade();
  expect(await listOpenHolds(store.db, 'main', Date.now())).toMatchObject([{ kind, owner, reason }]);
});

test('freezes stay in force, and the time that standstills took is kept', async () => {
  const freeze = { id: 2, reason: 'release', actor: 'alice', from: 5, until: null, allowPriority: 100 };
  const going = { cause: 'outage', since: 7 };
  await setInQueue({ freezes: JSON.stringify([freeze]), standstills: JSON.stringify([going]) });
  await insert('standstills', { data: '{"cause":"red-target","since":1,"scopes":["web"]}', ended_at: 3 });
  await upgrade();
  expect((await listHoldsAfter(store.db, 'main', 0)).sort((a, b) => a.createdAt - b.createdAt)).toMatchObject(
    [
      { kind: 'red-target', scopes: ['web'], allowPriority: null, createdAt: 1, liftedAt: 3 },
      {
        kind: 'freeze',
        n: 2,
        owner: 'alice',
        allowPriority: 100,
        createdAt: 5,
        startsAt: null,
        liftedAt: null,
      },
      { kind: 'outage', scopes: null, createdAt: 7, liftedAt: expect.any(Number) },
    ],
  );
});

test("a person's revert and stovepipe's are both found by the commit that they undo", async () => {
  for (const n of [1, 2, 4]) await insertLanded(n);
  await insertLanded(3, { revert_of: 1 });
  const culprit = { n: 1, sha: sha(2), subject: '', author: '', behind: false, created_at: 0 };
  await insert('target_commits', { ...culprit, request: 2, revert: 4 });
  await upgrade();
  expect(await findLatestRevert(store.db, 'main', sha(1))).toMatchObject({ n: 3, revertOf: 1 });
  expect(await findLatestRevert(store.db, 'main', sha(2))).toMatchObject({ n: 4, revertOf: 2 });
  expect(await getRequest(store.db, 'main', 2)).toMatchObject({ revert: 4 });
});

test('the reply of an open turn is kept', async () => {
  const agent = { name: 'fixer', provider: 'claude', entries: '[]', markers: '{}' };
  await insert('agents', { ...agent, n: 1, reply: JSON.stringify('so "far" 😀') });
  await insert('agents', { ...agent, n: 2, reply: '""' });
  await upgrade();
  expect(await Promise.all([1, 2].map((n) => readOpenReply(store.db, { queue: 'main', n })))).toEqual([
    'so "far" 😀',
    '',
  ]);
});

test('old actions get their outcomes, and old requests are found by more and may need their owner', async () => {
  const changes = JSON.stringify([{ ref: 'UserProfile', fullRef: null, sha: sha(0) }]);
  const ending = JSON.stringify({ status: 'rejected', reason: { kind: 'conflict', message: '' } });
  await insertLanded(1, { changes, indexed: true });
  for (const [n, ref] of [
    [2, 'a'],
    [3, 'a'],
    [4, 'b'],
  ]) {
    if (n === 3) await insertLanded(n);
    else await insertLanded(n, { status: 'rejected', ending });
    await insert('request_changes', { request: n, position: 0, sha: sha(n), ref_hash: ref });
  }
  const action = { actor: 'alice', request: 1, created_at: 0 };
  await insert('actions', {
    ...action,
    kind: 'bump',
    summary: 'changed the priority of main/1 from -5 to 100',
  });
  await insert('actions', { ...action, kind: 'cancel', summary: 'cancelled main/1' });
  await upgrade();

  expect(await listActions(store.db, 'main', 1, { before: 9, limit: 9 })).toMatchObject([
    { outcome: 'too-late', summary: 'was too late to cancel main/1, which had landed' },
    { outcome: 'done', formerPriority: -5 },
  ]);
  expect(await listChangesAwaitingOwner(store.db, 'main')).toMatchObject([{ n: 4 }]);
  expect(await store.db.rows("SELECT request FROM request_terms WHERE term = 'profile'")).toEqual([
    { request: 1 },
  ]);
});
