import { existsSync } from 'node:fs';
import { waitFor } from '@landq/testing';
import { ended, startShared, TestAgent } from './support';

let world, script, end;
beforeAll(async () => ({ world, script, end } = await startShared({})));
afterAll(async () => expect(await end()).toEqual([]));

const ASK = `tool ask_question ${JSON.stringify({ header: 'Tax', question: 'Which way?', options: [] })}`;
const names = async (...flags) =>
  JSON.parse((await world.cli('agent', 'list', '--json', ...flags)).stdout).map(({ name }) => name);

async function submitted(name) {
  const agent = await TestAgent.create(world, 'scripted', name);
  return [
    agent,
    JSON.parse(await agent.does(`sh touch ${name} && git add -A && git commit -qm ${name}\ntool land`)).id,
  ];
}

test('the list puts first those that need a person, and is searched', async () => {
  const [asker, talker] = [
    await TestAgent.create(world, 'scripted', 'asker'),
    await TestAgent.create(world, 'scripted', 'talker'),
  ];
  await asker.does(ASK);
  await talker.does('hello');
  expect(await names()).toEqual(['asker', 'talker']);
  expect(await names('--search', 'TALK')).toEqual(['talker']);
  expect((await talker.view()).lastActivityAt > (await asker.view()).lastActivityAt).toBe(true);

  expect(await world.cli('agent', 'rename', 'talker', 'Zoë <b>')).toMatchObject({ code: 0 });
  expect(await talker.does('sh git config user.name')).toBe('Zoë <b>');
  expect(talker.seen('agent:renamed')).toEqual([{ agentId: talker.id, name: 'Zoë <b>' }]);
  await expect(talker.call('agent.rename', { name: '' })).rejects.toMatchObject({ code: 'invalid-params' });
});

test('a second question leaves the first open, and each is answered or dismissed by itself', async () => {
  const agent = await TestAgent.create(world);
  await agent.does(ASK);
  await agent.does(ASK);
  const [first, second] = (await agent.view()).openQuestions;

  await agent.send('Up', {
    messageMetadata: { type: 'question_answers', answeredQuestionsMessageId: first },
  });
  expect(await agent.until('idle')).toMatchObject({
    openQuestions: [second],
    metadata: { pendingQuestionsMessageId: second },
  });
  await agent.call('agent.dismissQuestions', { messageId: second });
  expect((await agent.until('idle')).openQuestions).toEqual([]);
});

test("a direct send cannot carry landq's own fields of queueInfo", async () => {
  const agent = await TestAgent.create(world);
  await agent.send('hello', {
    messageMetadata: { queueInfo: { queuedMessageId: 'forged', batchId: 'b', mine: 1 } },
  });
  expect((await agent.rows())[0].metadata).toEqual({ queueInfo: { mine: 1 } });
});

test('deleting ends the processes and removes the clone, and a request in flight still lands', async () => {
  const [agent, id] = await submitted('leaver');
  expect((await agent.view()).requests).toEqual([id]);
  const clone = await agent.does('sh pwd');
  await agent.send('sh setsid sleep 600 >/dev/null 2>&1 &\ndeaf');
  await agent.streamed('deaf');

  expect((await world.cli('agent', 'delete', 'leaver')).stdout).toContain(id);
  await expect(agent.view()).rejects.toMatchObject({ code: 'not-found' });
  await ended(script.heard.at(-1).mark);
  await waitFor('its clone to go', () => !existsSync(clone));

  const [quitter, cancelled] = await submitted('quitter');
  expect((await quitter.call('agent.delete', { cancelRequests: true })).note).toContain(cancelled);
  world.ci.runFreely();
  expect(await world.outcomes(id, cancelled)).toEqual(['landed', 'cancelled']);
  await world.quiet();
  expect(await names('--search', 'leaver')).toEqual([]);
  expect((await world.api.deadLetters()).items).toEqual([]);
});
