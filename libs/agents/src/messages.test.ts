import { NO_AGENTS } from '@landq/config';
import { AGENT_LIMITS } from '@landq/contracts';
import { migrate } from '@landq/database';
import { createQueues, migrations } from '@landq/storage';
import { freshDatabase } from '@landq/testing';
import { createAgent } from './create';
import { readAgent, withAgentLock } from './locked-agent';
import { editQueued, queueMessage, releaseEdits, removeQueued, sendMessage, sendQueuedNow } from './messages';

const ALICE = { type: 'user', id: 'alice' };
const config = { agents: { ...NO_AGENTS, providers: { scripted: {} } } };

let store;
let agent;
beforeAll(async () => {
  store = await freshDatabase();
  await migrate(store.db, migrations);
  await createQueues(store.db, ['main']);
});
afterAll(() => store.drop());
beforeEach(async () => {
  agent = await store.db.transaction((tx) =>
    createAgent(tx, { config }, { workspaceId: 'main', provider: 'scripted' }),
  );
});

const as = (actor, work, ...args) =>
  withAgentLock({ db: store.db, config, actor }, agent, (locked) => work(locked, ...args));
const act = (work, ...args) => as(ALICE, work, ...args);
const send = (content, more) => act(sendMessage, { content, messageId: content, ...more });

async function state() {
  const { turn, entries } = await readAgent(store.db, agent);
  const contentsOf = (some = []) => some.map(({ content }) => content);
  return { turn: contentsOf(turn?.entries), queued: contentsOf(entries) };
}

test('an idle agent takes a message at once, and a busy one queues it', async () => {
  expect([await send('first'), await send('second')]).toMatchObject([{ queued: false }, { queued: true }]);
  expect(await state()).toEqual({ turn: ['first'], queued: ['second'] });
});

test('a message that is sent again under its ID is delivered once, with the same answer', async () => {
  expect(await send('first')).toEqual(await send('first'));
  expect(await state()).toEqual({ turn: ['first'], queued: [] });
});

test('an interrupt passes the queue, and loses no message that the process had not been given', async () => {
  for (const content of ['first', 'second', 'third']) await send(content);
  await send('urgent', { priority: 'interrupt' });
  await act(sendQueuedNow, 'third');
  expect(await state()).toEqual({ turn: ['first', 'urgent', 'third'], queued: ['second'] });
});

test("a message that is being edited waits, until its editor's socket closes", async () => {
  await send('first');
  await send('draft');
  await act(editQueued, 'draft', 'better', true, 'socket');
  await act((locked) => void (locked.agent.turn = null));
  await act(releaseEdits, 'another socket');
  await act(queueMessage, { content: 'later' });
  expect(await state()).toEqual({ turn: ['later'], queued: ['better'] });

  await act((locked) => void (locked.agent.turn = null));
  await act(releaseEdits, 'socket');
  expect(await state()).toEqual({ turn: ['better'], queued: [] });
});

test('only landq names the sender, and an agent removes only what it sent', async () => {
  const sender = { type: 'agent', id: 'main/agent/9' };
  await send('first');
  await send('forged', { messageMetadata: { fromAgentId: sender.id } });
  await send('own', { from: { id: sender.id, name: 'other' } });
  await expect(as(sender, removeQueued, 'forged')).rejects.toThrow('only the messages that it sent itself');
  await as(sender, removeQueued, 'own');
  expect((await state()).queued).toEqual(['forged']);
});

test('a full queue refuses a message, and stays as it was', async () => {
  await send('first');
  await act(async (locked) => {
    for (let n = 0; n < AGENT_LIMITS.queueDepth; n++) await queueMessage(locked, { content: String(n) });
  });
  await expect(send('one more')).rejects.toMatchObject({ code: 'queue-full' });
  expect((await state()).queued).toHaveLength(AGENT_LIMITS.queueDepth);
});
