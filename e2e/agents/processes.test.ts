import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { TOKEN, World } from '../support';
import { ended, processesOf, Script, TestAgent, withAgents } from './support';

const keyed = { env: { MODEL_KEY: { fromEnv: 'VAULT_KEY' }, MODEL: 'small' }, permissions: ['read'] };
const script = new Script();
// This keeps what landq sends the agent, since the credential of its tools is masked in all that it says.
const recorded = ['/bin/sh', '-c', 'tee .git/input | "$@"', 'sh', ...script.command];
let world;
beforeAll(async () => {
  world = await World.create(
    withAgents(script, {
      env: { VAULT_KEY: 'key-of-the-model' },
      agents: { maxProcesses: 2 },
      providers: {
        keyed: { ...keyed, authMethod: 'api-key' },
        signedOut: keyed,
        scripted: { cancelTimeout: '200ms' },
        recorded: { command: recorded, cancelTimeout: '200ms' },
        missing: { command: ['./no-such-program'] },
        mute: { command: ['sleep', '600'], startTimeout: '300ms' },
        unkeyed: { env: { KEY: { fromEnv: 'NOT_SET' } } },
        hasty: { turnTimeout: '300ms', idleTimeout: '100ms', retries: 1 },
      },
    }),
  );
  await world.start();
});
afterAll(async () => {
  await world.destroy();
  await script.remove();
  expect(world.errors).toEqual([]);
});

describe('an agent that was granted nothing', () => {
  let agent;
  beforeAll(async () => (agent = await TestAgent.create(world, 'recorded')));

  test("works in its own clone of the target, with none of landq's secrets and no permissions", async () => {
    expect(await agent.does('sh cat README\npermit read')).toBe('start\nreject_once');
    expect(await agent.does('sh env')).not.toMatch(/LANDQ_|key-of-the-model|mysql:/);

    const tip = await world.repo.commit('main', { 'news.txt': '' });
    expect(await agent.does('sh git rev-parse origin/main')).toBe(tip);
  });

  test('has seven tools, and a credential that is good for nothing else and ends with its process', async () => {
    expect(await agent.does('tool list')).toBe(
      'ask_question,send_message,get_queue,remove_queued_message,land,request_status,build_log,try',
    );
    const sent = readFileSync(join(await agent.does('sh pwd'), '.git/input'), 'utf8').split('\n');
    const [{ command, args, env: pairs }] = JSON.parse(sent.find((line) => line.includes('"session/new"')))
      .params.mcpServers;
    const env = Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
    const connection = { url: world.api.connection.url, token: env.LANDQ_AGENT_CREDENTIAL };
    await expect(new QueueClient(connection, 'main').read()).rejects.toMatchObject({ status: 401 });
    const bridge = (more) => spawnSync(command, args, { env: { ...env, ...more }, input: '' }).status;
    expect([bridge(), bridge({ LANDQ_AGENT_CREDENTIAL: TOKEN })]).toEqual([0, 1]);

    const { mark } = script.heard.at(-1);
    for (const id of await processesOf(mark)) spawnSync('kill', ['-KILL', String(id)]);
    await waitFor('the credential to end', () => bridge() === 1);
    expect(await agent.does('again')).toBe('heard again');
    expect(script.heard.at(-1).briefing).toContain('"text":"sh git rev-parse origin/main"');
  });

  test('is ended if it does not heed a cancel', async () => {
    await agent.send('deaf');
    await agent.streamed('deaf');
    const { mark } = script.heard.at(-1);
    await agent.call('agent.stop');

    expect(await agent.view()).toMatchObject({ turnInFlight: false });
    expect(await agent.does('next')).toBe('heard next');
    expect((await agent.texts('assistant')).at(-2)).toBe('deaf');
    expect(await processesOf(mark)).toEqual([]);
  });

  test("fails with the agent's own error; an edit is then a new row, and a removal lifts the hold", async () => {
    await agent.send('refuse always');
    expect((await agent.until('failed')).error).toBe('The agent failed: rate limit reached');
    await agent.call('agent.editQueuedMessage', {
      messageId: (await agent.queue())[0].id,
      content: 'refuse again',
    });
    await agent.call('agent.retry');
    await agent.until('failed');
    await agent.enqueue('behind');
    await agent.call('agent.removeQueuedMessage', { messageId: (await agent.queue())[0].id });

    await agent.until('idle');
    expect((await agent.texts()).slice(-4)).toEqual([
      'refuse always',
      'refuse again',
      'behind',
      'heard behind',
    ]);
  });
});

test('a turn whose process dies returns to the front, and its redelivery stores nothing again', async () => {
  const agent = await TestAgent.create(world, 'keyed');
  expect(await agent.does('sh echo $MODEL $MODEL_KEY $VAULT_KEY\npermit read\npermit execute')).toBe(
    'small [secret]\nallow_once\nreject_once',
  );
  const entry = await agent.enqueue('crash mended', { tag: 1 });
  const { error } = await agent.until('failed');
  expect(error).toBe("The agent's process exited with 7.\nout of luck [secret]");
  expect(agent.seen('agent:failed')).toEqual([{ agentId: agent.id, turnId: entry.turnId, error }]);
  expect(await agent.send('behind')).toMatchObject({ queued: true });

  const [returned] = await agent.queue();
  expect(returned).toEqual({ ...entry, id: expect.any(String), requeuedAfterFailure: true });
  expect(returned.id).not.toBe(entry.id);
  const before = await agent.rows();
  agent.events.length = 0;
  script.open('mended');
  await agent.call('agent.retry');
  await agent.until('idle');

  expect((await agent.rows()).slice(0, before.length)).toEqual(before);
  expect((await agent.texts()).slice(2)).toEqual([
    'crash mended',
    'crashing',
    'behind',
    'survived\nheard behind',
  ]);
  expect(agent.seen('agent:queue:processing')).toMatchObject([
    { messageId: returned.id, turnId: entry.turnId },
  ]);
  expect(agent.seen('agent:message')).toHaveLength(1);
});

test.each([
  ['missing', /landq-e2e-\w+\/no-such-program is not installed/],
  ['mute', /opened no session within 300 ms/],
  ['signedOut', /Authentication required \(its authMethod may be: api-key\)/],
  ['unkeyed', /needs NOT_SET, which is not set/],
])('the provider %s fails with its cause, and keeps the message', async (provider, cause) => {
  const agent = await TestAgent.create(world, provider);
  await agent.send('hello');
  expect((await agent.until('failed')).error).toMatch(cause);
  expect(await agent.queue()).toMatchObject([{ content: 'hello', requeuedAfterFailure: true }]);
});

test('a turn over its time is retried as configured, and an idle process is ended', async () => {
  const agent = await TestAgent.create(world, 'hasty');
  await agent.send('hold never');

  expect((await agent.until('failed')).error).toMatch(/over its limit of 300 ms/);
  expect(agent.seen('agent:failed')).toHaveLength(2);
  expect(await agent.texts('user')).toEqual(['hold never']);
  await ended(script.heard.at(-1).mark);
});

test('past maxProcesses a turn waits, and then takes the place of an idle process', async () => {
  const [a, b, c] = [
    await TestAgent.create(world),
    await TestAgent.create(world),
    await TestAgent.create(world),
  ];
  await a.hold('a');
  const { mark } = script.heard.at(-1);
  await b.hold('b');
  await c.send('waited');
  await world.quiet();
  expect(script.heard.at(-1).texts).toEqual(['hold b']);

  script.open('a');
  await c.until('idle');
  await ended(mark);
  expect((await b.view()).status).toBe('running');
});
