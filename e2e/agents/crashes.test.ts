import { waitFor } from '@landq/testing';
import { World } from '../support';
import { ended, Script, TestAgent, withAgents } from './support';

const script = new Script();
let world, db, agent;
beforeAll(async () => {
  world = await World.create(withAgents(script));
  ({ db } = world.store);
  await world.writeConfig();
  await Promise.all([world.launch('gateway'), world.launch('agent')]);
  agent = await TestAgent.create(world);
});
afterAll(async () => {
  await world.destroy();
  await script.remove();
  expect(world.errors).toEqual([]);
});

const lapseLeases = () => db.run('UPDATE agent_owners SET lease_until = 0');

/** Kills an app in mid-transaction, just as that is about to write to `table`. */
function killBefore(table, app, provoke) {
  return db.session(async (sql) => {
    await sql.run(`LOCK TABLES ${table} READ`);
    try {
      provoke();
      const blocked =
        "SELECT 1 FROM information_schema.processlist WHERE db = ? AND LOWER(REPLACE(info, '`', '')) LIKE ?";
      await waitFor(
        `a write to ${table}`,
        async () => (await db.rows(blocked, [db.name, `insert into ${table} %`]))[0],
      );
      await world.processes.get(app).stop('SIGKILL');
    } finally {
      await sql.run('UNLOCK TABLES');
    }
  });
}

test.each(['agent_rows', 'messages', 'agent_events'])(
  'a gateway killed in a delivery, before it writes to %s, loses and doubles nothing',
  async (table) => {
    await agent.hold(`gateway-${table}`);
    const entry = await agent.enqueue(`after ${table}`);
    const rows = await agent.rows();
    const sendNow = () => agent.call('agent.sendQueuedMessageNow', { messageId: entry.id });
    await world.quiet();

    await killBefore(table, 'gateway', () => sendNow().catch(() => undefined));
    await world.launch('gateway');
    agent = await TestAgent.watch(world.api.connection, agent.id);
    expect([await agent.queue(), await agent.rows()]).toEqual([[entry], rows]);

    await sendNow();
    await agent.until('idle');
    expect((await agent.texts()).slice(rows.length)).toEqual([
      `holding gateway-${table}`,
      entry.content,
      `heard ${entry.content}`,
    ]);
  },
);

test('an owner killed between the end of a turn and the next drain loses and doubles no row', async () => {
  await agent.hold('owner');
  const entry = await agent.enqueue('behind');
  const count = (await agent.rows('user')).length;

  await killBefore('messages', 'agent', () => script.open('owner'));
  expect(await agent.queue()).toEqual([entry]);
  await lapseLeases();
  await world.launch('agent');
  await agent.until('idle');

  expect((await agent.texts('user')).slice(count - 1)).toEqual(['hold owner', 'behind']);
  expect(agent.seen('agent:message')).toMatchObject([{ queuedMessageId: entry.id }]);
});

test('a process dies with its owner, and another replica takes the turn up once the lease has lapsed', async () => {
  await agent.hold('moved');
  await world.launch('agent.2');
  const { mark } = script.heard.at(-1);
  const count = (await agent.rows()).length;
  expect(agent.events).toEqual([]);

  await world.processes.get('agent').stop('SIGKILL');
  await ended(mark);
  script.open('moved');
  await agent.until('idle');

  expect(agent.seen('agent:failed')).toMatchObject([{ error: 'The landq that ran the turn stopped.' }]);
  expect((await agent.texts()).slice(count - 1)).toEqual(['hold moved', 'holding moved', 'holding moved']);
  expect(script.heard.at(-1)).toMatchObject({
    texts: ['hold moved'],
    briefing: expect.stringContaining('The clone is new'),
  });
});

test('an owner that has lost its lease ends its process, and Redis may be emptied meanwhile', async () => {
  await agent.hold('fenced');
  const { mark } = script.heard.at(-1);
  await world.emptyRedis();
  await lapseLeases();

  await ended(mark);
  script.open('fenced');
  await agent.until('idle');
  expect((await agent.texts('user')).slice(-2)).toEqual(['hold moved', 'hold fenced']);
});
