import { AGENT_LIMITS } from '@landq/contracts';
import { waitFor } from '@landq/testing';
import { startShared, TestAgent } from './support';
import { report, textContent as output } from './support/shapes';

let world, script, end, agent;
beforeAll(async () => {
  const keyed = { env: { KEY: { fromEnv: 'VAULT_KEY' } } };
  ({ world, script, end } = await startShared({
    env: { VAULT_KEY: 'key-of-the-model' },
    providers: { scripted: keyed },
  }));
  agent = await TestAgent.create(world);
});
afterAll(async () => expect(await end()).toEqual([]));

const command = (toolCallId, title, more) =>
  report('tool_call', { toolCallId, kind: 'execute', title, ...more });
const lastRow = async () => (await agent.rows()).at(-1);

test('commands, diffs and plans are shown while the turn runs and after it, without the key', async () => {
  const clone = await agent.does('sh pwd');
  await agent.send(
    [
      report('plan', { entries: [{ content: 'Run the tests', priority: 'high', status: 'in_progress' }] }),
      command('1', 'npm test'),
      report('tool_call_update', {
        toolCallId: '1',
        status: 'failed',
        content: output('```sh\n1 failed key-of-the-model\n```'),
      }),
      report('tool_call', {
        toolCallId: '2',
        kind: 'edit',
        title: `Edit ${clone}/a.js`,
        status: 'completed',
        content: [{ type: 'diff', path: `${clone}/a.js`, oldText: 'a\nb\n', newText: 'a\nc\n' }],
      }),
      'hold shown',
    ].join('\n'),
  );
  await agent.streamed('holding shown');
  const { reply } = await agent.call('agent.getReply');
  expect(reply.activity).toMatchObject([
    { type: 'plan', entries: [{ content: 'Run the tests' }] },
    { kind: 'execute', title: 'npm test', status: 'failed', output: '1 failed [secret]' },
    { kind: 'edit', title: 'Edit a.js', diffs: [{ path: 'a.js', patch: '@@ -1,2 +1,2 @@\n a\n-b\n+c' }] },
  ]);
  expect(agent.seen('chat:activity').map(({ item }) => item)).toEqual(expect.arrayContaining(reply.activity));

  script.open('shown');
  await agent.until('idle');
  expect(await lastRow()).toMatchObject({ id: reply.messageId, activity: reply.activity });
  const [folded, full] = await Promise.all(
    [[], ['--full']].map(async (flags) => (await world.cli('agent', 'log', agent.id, ...flags)).stdout),
  );
  expect(folded).toContain('* execute: npm test (failed)');
  expect(folded).not.toContain('| 1 failed');
  expect(full).toMatch(/\| 1 failed \[secret\][^]*\| \+c/);
});

test("a turn's activity stays within its limits, keeps both ends of an output, and counts what it left out", async () => {
  const long = (n) => command(`long ${n}`, 'cat', { content: output(`first${'x'.repeat(9_000)}last`) });
  const short = Array.from({ length: 500 }, (_, n) => command(`${n}`, 'ls'));
  await agent.hold('limits');
  for (const part of [0, 1, 2])
    await agent.enqueue(Array.from({ length: 12 }, (_, n) => long(12 * part + n)).join('\n'));
  await agent.enqueue(short.join('\n'));
  script.open('limits');
  await agent.until('idle');

  const { activity } = await lastRow();
  expect(activity[0].output).toMatch(/^firstx+\n\[1009 characters left out\]\nx+last$/);
  expect(activity[35].output).toMatch(/over its limit/);
  expect(activity.at(-1)).toMatchObject({ type: 'omitted', count: 536 - (activity.length - 1) });
  expect(JSON.stringify(activity).length).toBeLessThan(AGENT_LIMITS.activityLength * 1.02);
});

test('a reply that is cut short says why, and a whole one says nothing', async () => {
  const causeOf = async (steps) => {
    await agent.does(steps);
    return (await lastRow()).cutShort;
  };
  expect(await causeOf('whole')).toBeUndefined();
  expect(await causeOf('half\nend max_tokens')).toBe('The model reached its limit of tokens.');

  await agent.hold('never');
  await agent.send(`${command('1', 'make')}\ncrash never`, { priority: 'interrupt' });
  await agent.until('failed');
  expect((await agent.rows('assistant')).slice(-2)).toMatchObject([
    { cutShort: 'It was interrupted.' },
    { cutShort: "The agent's process exited with 7.", activity: [{ title: 'make', status: 'cancelled' }] },
  ]);
  await agent.call('agent.removeQueuedMessage', { messageId: (await agent.queue())[0].id });

  await agent.hold('restart');
  await world.stop();
  script.open('restart');
  await world.start();
  agent = await TestAgent.watch(world.api.connection, agent.id);
  await waitFor(
    'the turn to be taken up',
    async () => (await agent.texts()).filter((text) => text === 'holding restart').length === 2,
  );
  expect((await agent.rows()).at(-2).cutShort).toBe('The landq that ran the turn stopped.');
});
