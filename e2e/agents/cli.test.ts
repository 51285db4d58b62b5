import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Running, TOKEN } from '../support';
import { startShared, TestAgent } from './support';

let world, script, end, env, agent;
beforeAll(async () => {
  ({ world, script, end } = await startShared({}));
  env = { LANDQ_URL: world.api.connection.url, LANDQ_TOKEN: TOKEN };
  const { id } = JSON.parse(await landq('create', 'scripted', '--name', 'fixer', '--json'));
  agent = await TestAgent.watch(world.api.connection, id);
});
afterAll(async () => expect(await end()).toEqual([]));

async function landq(...args) {
  const { code, stdout, stderr } = await world.cli('agent', ...args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

test('a person sends, answers and reads along', async () => {
  const follower = Running.cli(['agent', 'log', 'fixer', '--follow'], env);
  try {
    const question = {
      header: 'Tax',
      question: 'Which way?',
      options: [{ label: 'Up', description: 'more' }],
    };
    expect(await landq('send', 'fixer', `tool ask_question ${JSON.stringify(question)}`, '--wait')).toMatch(
      /shown when your turn ends.\n\n\? Tax: Which way\?\n {2}- Up: more/,
    );
    expect(await landq('list')).toMatch(/main\/agent\/1 +fixer +scripted +idle +waits for an answer/);
    expect(JSON.parse(await landq('answer', '1', 'Up\x1b[2J', '--wait', '--json')).reply).toMatch(
      /heard A: Up/,
    );

    expect((await agent.view()).metadata.pendingQuestionsMessageId).toBe('');
    await waitFor('the follower', () => follower.stdout.endsWith('heard A: Up\n'));
    expect(await landq('log', agent.id)).toBe(follower.stdout);
  } finally {
    await follower.stop();
  }
});

test('a person changes the queue of a busy agent', async () => {
  await agent.hold('cli');
  await agent.enqueue('first');
  const [, { id }] = JSON.parse(await landq('queue', 'fixer', 'second', '--json'));
  expect(await landq('queue', 'fixer', '--edit', id.slice(0, 8), 'edited')).toMatch(/first\n.*edited/);
  await landq('queue', 'fixer', '--now', id);
  await agent.until('idle');
  expect((await agent.texts('user')).slice(-2)).toEqual(['edited', 'first']);
});

test('a failed turn exits 1, a wrong call 2, and each names the cause', async () => {
  const [failed, unknown] = await Promise.all([
    world.cli('agent', 'send', 'fixer', 'refuse cli-limit', '--wait'),
    world.cli('agent', 'send', 'nobody', 'hello'),
  ]);
  expect(failed).toMatchObject({ code: 1, stderr: 'landq: The agent failed: rate limit reached\n' });
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('no agent "nobody"') });
  script.open('cli-limit');
  await landq('retry', 'fixer');
  await agent.until('idle');
});

test('landq mcp gives the tools to an agent that runs elsewhere', async () => {
  const client = new Client({ name: 'elsewhere', version: '1' });
  const args = [join(__dirname, '../../dist/landq.js'), 'mcp'];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  const call = async (name, input) => (await client.callTool({ name, arguments: input })).content[0].text;
  try {
    world.ci.runFreely();
    await world.repo.commit('broken', { BAD: '' });
    const { id } = JSON.parse(await call('land', { ref: 'broken' }));
    const { reason } = JSON.parse(await call('request_status', { requestId: id, waitSeconds: 50 }));
    expect(await call('build_log', { build: reason.build })).toMatch(/found BAD/);
    expect(await call('land', { ref: 'unpushed' })).toMatch(/Has it been pushed/);

    // One call waits for a whole try, and says how far it has come.
    await world.repo.commit('idea', { idea: '' });
    world.ci.hold();
    const onprogress = ({ message }) => /Waiting for build/.test(message) && world.ci.runFreely();
    const input = { ref: 'idea', waitSeconds: 600 };
    const { content } = await client.callTool({ name: 'try', arguments: input }, { onprogress });
    const tried = JSON.parse(content[0].text);
    expect(tried.status).toBe('passed');
    expect(JSON.parse(await call('try_status', { tryId: tried.id }))).toEqual(tried);

    await world.api.pause();
    const idea = JSON.parse(await call('land', { ref: 'idea' }));
    const cancelled = JSON.parse(await call('cancel', { requestId: idea.id, reason: 'not yet' }));
    expect(cancelled.reason.message).toMatch(/not yet/);
    await world.api.resume();
    const again = JSON.parse(await call('retry', { requestId: idea.id, waitSeconds: 600 }));
    expect(again.status).toBe('landed');
    const { requests } = JSON.parse(await call('list_requests', { limit: 3 }));
    expect(requests.map((request) => request.id)).toEqual([again.id, idea.id, id]);

    await agent.hold('mcp');
    const agentId = agent.id;
    await call('send_message', { agentId, content: 'hi', messageMetadata: { fromAgentId: agentId } });
    const { queue } = JSON.parse(await call('get_queue', { agentId }));
    expect(queue.map(({ content, messageMetadata }) => [content, messageMetadata])).toEqual([['hi', {}]]);
    await call('remove_queued_message', { agentId, messageId: queue[0].id });
    expect(await agent.queue()).toEqual([]);
  } finally {
    await client.close();
  }
});
