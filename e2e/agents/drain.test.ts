import { waitFor } from '@landq/testing';
import { agentStory, refuseInserts, startShared, TestAgent } from './support';

let world, script, end;
beforeAll(async () => ({ world, script, end } = await startShared({})));
afterAll(async () => expect(await end()).toEqual([]));

const QUESTION = {
  header: 'Tax',
  question: 'Round which way?',
  options: [{ label: 'Up' }, { label: 'Down' }],
};
const ASK = `tool ask_question ${JSON.stringify(QUESTION)}`;
const answering = (id) => ({ type: 'question_answers', answeredQuestionsMessageId: id });
const told = (agent) => agent.events.map(({ type, data }) => [type, data]);
const types = (agent) => agent.events.map(({ type }) => type).filter((type) => type !== 'chat:stream:delta');

async function asked(agent) {
  await agent.does(ASK);
  return (await agent.view()).metadata.pendingQuestionsMessageId;
}

describe('questions', () => {
  let agent;
  beforeAll(async () => (agent = await TestAgent.create(world)));

  test('an answer queued behind a turn clears the marker before the first snapshot without it', async () => {
    const agentId = agent.id;
    const questions = await asked(agent);
    expect((await agent.rows()).at(-1)).toMatchObject({
      id: questions,
      role: 'assistant',
      contentBlocks: [{ type: 'text' }, { type: 'question', ...QUESTION }],
    });
    await agent.hold('answer');
    const entry = await agent.enqueue('Down', answering(questions));
    expect(await agent.queue()).toEqual([entry]);
    expect((await agent.view()).metadata).toEqual({ pendingQuestionsMessageId: questions });

    script.open('answer');
    await agent.until('idle');

    const [row, reply] = (await agent.rows()).slice(-2);
    const { turnId } = entry;
    expect(row.id).not.toBe(entry.id);
    expect(row.metadata).toMatchObject({ ...answering(questions), queueInfo: { queuedMessageId: entry.id } });
    expect(told(agent)).toEqual([
      ['agent:queue:updated', { agentId, queue: [entry] }],
      ['agent:stream:end', { agentId, turnId: expect.any(String), stopReason: 'end_turn' }],
      ['agent:idle', { agentId }],
      ['agent:queue:processing', { agentId, messageId: entry.id, content: 'Down', turnId }],
      ['agent:message', { agentId, messageId: row.id, role: 'user', turnId, queuedMessageId: entry.id }],
      ['agent:updated', { agentId, pendingQuestionsMessageId: '' }],
      ['agent:queue:updated', { agentId, queue: [] }],
      ['chat:stream:delta', { agentId, messageId: reply.id, content: 'heard Down\n' }],
      ['agent:stream:end', { agentId, turnId, stopReason: 'end_turn' }],
      ['agent:idle', { agentId }],
    ]);
  });

  test('a wrong ID or an untagged message clears nothing, and a direct answer does', async () => {
    const questions = await asked(agent);
    await agent.send('Up', { messageMetadata: answering('another') });
    await agent.send('Up', { messageMetadata: { answeredQuestionsMessageId: questions } });
    expect((await agent.until('idle')).metadata.pendingQuestionsMessageId).toBe(questions);

    await agent.send('Up', { messageMetadata: answering(questions) });
    expect((await agent.until('idle')).metadata.pendingQuestionsMessageId).toBe('');
  });

  test.each(['flushed', 'sent now'])('an answer that is %s clears the marker', async (how) => {
    const questions = await asked(agent);
    await agent.hold(how);
    await agent.enqueue('something else');
    const { id } = await agent.enqueue('Up', answering(questions));
    if (how === 'flushed') script.open(how);
    else await agent.call('agent.sendQueuedMessageNow', { messageId: id });

    expect((await agent.until('idle')).metadata.pendingQuestionsMessageId).toBe('');
    expect(agent.seen('agent:updated')).toHaveLength(1);
  });

  test('the agent is told of a dismissal once', async () => {
    const messageId = await asked(agent);
    for (let times = 0; times < 2; times++) {
      expect(await agent.call('agent.dismissQuestions', { messageId })).toEqual({
        success: true,
        dismissedQuestionsMessageId: messageId,
      });
    }

    expect((await agent.until('idle')).metadata).toEqual({
      pendingQuestionsMessageId: '',
      dismissedQuestionsMessageId: messageId,
    });
    expect((await agent.texts('user')).filter((text) => /dismissed/.test(text))).toHaveLength(1);
    await expect(agent.call('agent.dismissQuestions', { messageId: 'none' })).rejects.toMatchObject({
      code: 'not-found',
    });
  });
});

describe('delivery', () => {
  let agent;
  beforeAll(async () => (agent = await TestAgent.create(world)));
  const lastRows = async (count) => (await agent.rows('user')).slice(-count);

  test('a direct send has no stamp, and a short wait has only the link', async () => {
    const sent = await agent.send('direct', { messageMetadata: { tag: 1 } });
    expect(sent).toEqual({
      success: true,
      queued: false,
      messageId: expect.any(String),
      turnId: expect.any(String),
    });
    await agent.until('idle');
    const entry = await agent.enqueue('queued on an idle agent');
    await agent.until('idle');

    const [direct, drained] = await lastRows(2);
    expect(direct).toEqual({
      id: sent.messageId,
      agentId: agent.id,
      seq: 1,
      role: 'user',
      contentBlocks: [{ type: 'text', text: 'direct' }],
      timestamp: expect.any(String),
      metadata: { tag: 1 },
    });
    expect(drained.metadata).toEqual({ queueInfo: { queuedMessageId: entry.id } });
  });

  test('a flush of two is one turn, with a row for each and one batch ID', async () => {
    await agent.hold('flush');
    const first = await agent.send('one', {
      messageMetadata: { queueInfo: { queuedMessageId: 'old', mine: 1 } },
    });
    const second = await agent.enqueue('two', { queueInfo: ['not an object'] });
    expect(first).toMatchObject({ queued: true, queuedMessage: { position: 0 } });
    script.open('flush');
    await agent.until('idle');

    const [one, two] = (await lastRows(2)).map(({ metadata }) => metadata.queueInfo);
    expect(one).toMatchObject({
      queuedMessageId: first.queuedMessage.id,
      mine: 1,
      batchId: expect.any(String),
    });
    expect(two).toMatchObject({ queuedMessageId: second.id, batchId: one.batchId });
    expect(two).not.toHaveProperty('0');
    expect(types(agent).slice(4)).toEqual([
      'agent:queue:processing',
      'agent:message',
      'agent:message',
      'agent:queue:updated',
      'agent:stream:end',
      'agent:idle',
    ]);
    expect(agent.seen('agent:message').map(({ turnId }) => turnId)).toEqual([first.turnId, first.turnId]);
    expect(script.heard.at(-1).texts).toEqual(['one', 'two']);
  });

  test('a wait of 5 s or more is stamped', async () => {
    await agent.hold('long');
    const entry = await agent.enqueue('patient');
    await waitFor('the entry to be 5 s old', () => Date.now() - Date.parse(entry.queuedAt) >= 5_000);
    await agent.call('agent.stop');
    await agent.until('idle');

    const { queueInfo } = (await lastRows(1))[0].metadata;
    expect(queueInfo).toEqual({
      queuedMessageId: entry.id,
      queuedAt: entry.queuedAt,
      waitedMs: expect.any(Number),
    });
    expect(queueInfo.waitedMs).toBeGreaterThanOrEqual(5_000);
  });

  test("send-now takes one entry alone, and its row keeps the entry's ID", async () => {
    await agent.hold('never');
    const [stays, goes] = [await agent.enqueue('stays'), await agent.enqueue('hold now')];
    await agent.call('agent.sendQueuedMessageNow', { messageId: goes.id });
    await agent.streamed('holding now');

    expect(await agent.queue()).toEqual([stays]);
    expect((await lastRows(1))[0]).toMatchObject({
      id: goes.id,
      metadata: { queueInfo: { queuedMessageId: goes.id } },
    });
    expect(types(agent).slice(2)).toEqual([
      'agent:stream:end',
      'agent:idle',
      'agent:message',
      'agent:queue:updated',
    ]);
    await expect(agent.call('agent.sendQueuedMessageNow', { messageId: goes.id })).rejects.toMatchObject({
      rpcCode: -32602,
      code: 'not-found',
    });
    script.open('now');
    await agent.until('idle');
  });

  test('an interrupt cancels the turn, keeps its partial row and the queue, and reuses the process', async () => {
    await agent.hold('never');
    await agent.enqueue('later');
    expect(await agent.send('urgent', { priority: 'interrupt' })).toMatchObject({ queued: false });
    await agent.until('idle');

    expect((await agent.texts()).slice(-5)).toEqual([
      'holding never',
      'urgent',
      'heard urgent',
      'later',
      'heard later',
    ]);
    expect(agent.seen('agent:stream:end').map(({ stopReason }) => stopReason)).toEqual([
      'cancelled',
      'end_turn',
      'end_turn',
    ]);
    expect(new Set(script.heard.slice(-3).map(({ mark }) => mark)).size).toBe(1);
  });

  test('the drain skips an entry that is being edited, and removal can be repeated', async () => {
    await agent.hold('edit');
    const [draft, gone] = [await agent.enqueue('draft', { tag: 2 }), await agent.enqueue('gone')];
    await agent.enqueue('ready');
    await agent.call('agent.editQueuedMessage', { messageId: draft.id, content: 'draft', editing: true });
    for (let times = 0; times < 2; times++) {
      expect(await agent.call('agent.removeQueuedMessage', { messageId: gone.id })).toEqual({
        success: true,
      });
    }
    script.open('edit');
    await agent.until('idle');
    expect(await agent.queue()).toEqual([{ ...draft, editing: true }]);

    await agent.call('agent.editQueuedMessage', { messageId: draft.id, content: 'final', editing: false });
    await agent.until('idle');
    expect((await agent.texts('user')).slice(-2)).toEqual(['ready', 'final']);
    expect((await lastRows(1))[0].metadata.tag).toBe(2);
  });

  test('a repeated messageId is delivered once, whether it was sent or queued', async () => {
    const direct = await agent.send('hold twice', { messageId: 'm-1' });
    const queued = await agent.send('second', { messageId: 'm-2' });
    script.open('twice');
    await agent.until('idle');

    expect(await agent.send('hold twice', { messageId: 'm-1' })).toEqual(direct);
    expect(await agent.send('second', { messageId: 'm-2' })).toEqual(queued);
    expect((await agent.texts('user')).slice(-3)).toEqual(['final', 'hold twice', 'second']);
    await expect(agent.send('x', { messageId: (await agent.rows())[0].id })).rejects.toMatchObject({
      rpcCode: -32602,
    });
  });

  test('pages go from the newest to the oldest, each with its rows in order', async () => {
    const seqs = (await agent.rows()).map(({ seq }) => seq);
    const newest = await agent.call('agent.getConversation', { limit: 3 });
    const next = await agent.call('agent.getConversation', { limit: 3, nextToken: newest.nextToken });

    expect(seqs).toEqual(seqs.map((_, at) => at + 1));
    expect(newest.totalMessages).toBe(seqs.length);
    expect([...next.messages, ...newest.messages].map(({ seq }) => seq)).toEqual(seqs.slice(-6));
  });

  test('a row that cannot be stored leaves the queue as it was, with no shrunk snapshot', async () => {
    await agent.hold('refused');
    const entries = [
      await agent.enqueue('first'),
      await agent.enqueue('unstorable'),
      await agent.enqueue('third'),
    ];
    const allow = await refuseInserts(world, 'agent_rows', "NEW.blocks LIKE '%unstorable%'");
    script.open('refused');

    expect((await agent.until('failed')).error).toMatch(/transcript could not be written/);
    expect(await agent.queue()).toEqual(entries);
    expect(types(agent).slice(3)).toEqual(['agent:stream:end', 'agent:idle', 'agent:failed']);

    await allow();
    await agent.call('agent.retry');
    await agent.until('idle');
    expect((await agent.texts('user')).slice(-4)).toEqual(['hold refused', 'first', 'unstorable', 'third']);
  });
});

test('only landq names a sender, and only the sender may take its message back', async () => {
  const [busy, other] = [await TestAgent.create(world), await TestAgent.create(world, 'scripted', 'other')];
  const tool = (name, input) => other.does(`tool ${name} ${JSON.stringify({ agentId: busy.id, ...input })}`);
  await busy.hold('senders');

  const forged = await busy.enqueue('forged', { fromAgentId: other.id, fromAgentName: 'other', tag: 3 });
  const own = JSON.parse(
    await tool('send_message', { content: 'own', messageMetadata: { fromAgentId: busy.id } }),
  );

  const metadata = [{ tag: 3 }, { fromAgentId: other.id, fromAgentName: 'other' }];
  const metadataIn = (queue) => queue.map(({ messageMetadata }) => messageMetadata);
  expect(forged.messageMetadata).toEqual({ tag: 3 });
  expect(metadataIn(await busy.queue())).toEqual(metadata);
  expect(metadataIn(busy.seen('agent:queue:updated').at(-1).queue)).toEqual(metadata);
  expect(metadataIn(JSON.parse(await tool('get_queue')).queue)).toEqual(metadata);

  expect(await tool('remove_queued_message', { messageId: forged.id })).toMatch(
    /^refused: .*only the messages that it sent/,
  );
  await tool('remove_queued_message', { messageId: own.queuedMessage.id });
  expect(await busy.queue()).toEqual([forged]);

  await tool('send_message', { content: 'hello' });
  script.open('senders');
  await busy.until('idle');
  expect(script.heard.at(-1).texts).toEqual(['forged', `[From the agent ${other.id} (other)]\nhello`]);
});

test(
  'with flush off and no worker, messages are stored, and each later gets its own turn',
  agentStory({ agents: { flush: 'off' } }, async (own, ownScript) => {
    await own.stop();
    await own.launch('gateway');
    const agent = await TestAgent.create(own);
    await agent.send('unheard');
    const entries = [
      await agent.enqueue('a', { tag: 4 }),
      await agent.enqueue('b'),
      await agent.enqueue('now'),
    ];
    await agent.call('agent.sendQueuedMessageNow', { messageId: entries[2].id });
    expect(await agent.texts()).toEqual(['unheard', 'now']);

    await own.stop('SIGKILL');
    await own.launch('gateway');
    const again = await TestAgent.watch(own.api.connection, agent.id);
    expect(await again.queue()).toEqual(entries.slice(0, 2));
    await own.launch('agent');
    await again.until('idle');

    expect(ownScript.heard.map(({ texts }) => texts)).toEqual([['unheard', 'now'], ['a'], ['b']]);
    expect(JSON.stringify(await again.rows())).not.toContain('batchId');
  }),
);
