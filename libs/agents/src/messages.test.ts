import { NO_AGENTS } from '@landq/config';
import { AGENT_LIMITS, textOf } from '@landq/contracts';
import { migrate } from '@landq/database';
import { createQueues, migrations } from '@landq/storage';
import { freshDatabase } from '@landq/testing';
import { createAgent, renameAgent } from './create';
import { readAgent, withAgentLock } from './locked-agent';
import { editQueued, queueMessage, releaseEdits, removeQueued, sendMessage, sendQueuedNow } from './messages';
import { askQuestion, dismissQuestions } from './questions';
import { streamReply } from './reply';
import { readConversation } from './transcript';
import { beginTurn, finishTurn, stopTurn } from './turns';
import { listAgents } from './views';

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

const inTurn = (work, ...args) => act((locked) => work(locked, locked.agent.turn, ...args));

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
  await act(editQueued, 'draft', { content: 'better', editing: true, editor: 'socket' });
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

test('a stopped message stays held through an edit that is discarded, abandoned or saved', async () => {
  await send('stopped');
  await act(stopTurn);
  const [{ id }] = (await readAgent(store.db, agent)).entries;
  const begin = { content: 'stopped', editing: true, editor: 'socket' };
  for (const edit of [begin, { content: 'stopped' }, begin]) await act(editQueued, id, edit);
  await act(releaseEdits, 'socket');
  await act(editQueued, id, { content: 'changed' });
  expect(await state()).toEqual({ turn: [], queued: ['changed'] });

  await act(sendQueuedNow, id);
  expect(await state()).toEqual({ turn: ['changed'], queued: [] });
});

/** Makes the calls at once, and returns the codes of those that were refused. */
const refusalsOf = async (...calls) =>
  (await Promise.allSettled(calls)).flatMap(({ reason }) => reason?.code ?? reason ?? []);

test('of two who save one edit, the second is refused', async () => {
  await send('first');
  await send('draft');
  const save = (content) => act(editQueued, 'draft', { content, expectedContent: 'draft' });
  expect(await refusalsOf(save('mine'), save('yours'))).toEqual(['conflict']);
});

test('a question takes one answer, from when that is queued until it is removed', async () => {
  const open = async () => (await listAgents(store.db, config, 'main')).at(-1).openQuestions;
  await send('first');
  await inTurn(askQuestion, { header: 'Tax', question: 'Up?', options: [] });
  await inTurn(finishTurn, 'end_turn');
  const [id] = await open();
  const answer = (content) =>
    send(content, { messageMetadata: { type: 'question_answers', answeredQuestionsMessageId: id } });

  await send('busy');
  await answer('queued');
  expect(await open()).toEqual([]);
  expect(await refusalsOf(answer('second'), act(dismissQuestions, id))).toEqual(['conflict', 'conflict']);
  await act(removeQueued, 'queued');
  expect(await open()).toEqual([id]);

  await inTurn(finishTurn, 'end_turn');
  expect(await refusalsOf(answer('up'), answer('down'))).toEqual(['conflict']);
});

test('of two agents that take one name, the second is refused', async () => {
  const other = await store.db.transaction((tx) =>
    createAgent(tx, { config }, { workspaceId: 'main', provider: 'scripted' }),
  );
  const rename = (key) =>
    withAgentLock({ db: store.db, config }, key, (locked) => renameAgent(locked, 'fixer'));
  expect(await refusalsOf(rename(agent), rename(other))).toEqual(['conflict']);
});

test('a reply is its pieces, each once, and the next reply starts empty', async () => {
  for (const pieces of [
    [
      ['one ', 0],
      ['two', 4],
      ['two', 4],
    ],
    [['three', 0]],
  ]) {
    await act(sendMessage, { content: 'speak' });
    await inTurn(beginTurn);
    for (const [text, offset] of pieces) await inTurn(streamReply, text, offset);
    await inTurn(finishTurn, 'end_turn');
  }
  const { messages } = await readConversation(store.db, await readAgent(store.db, agent), {});
  expect(messages.map(textOf)).toEqual(['speak', 'one two', 'speak', 'three']);
});
