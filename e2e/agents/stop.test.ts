import { waitFor } from '@landq/testing';
import { agentStory, processesOf, startShared, TestAgent } from './support';

let world, script, end;
beforeAll(async () => {
  const patient = { cancelTimeout: '5m' };
  ({ world, script, end } = await startShared({
    providers: { scripted: patient, bare: { ...patient, sandbox: 'off' } },
  }));
});
afterAll(async () => expect(await end()).toEqual([]));

const COMMIT = 'sh touch a && git add -A && git commit -qm a';
const DAEMON = 'sh setsid sleep 600 >/dev/null 2>&1 &';

async function inSlowStep(agent, gate, before, after) {
  await agent.send([...before, `slow ${gate}`, ...after].join('\n'));
  await agent.streamed(`holding ${gate}`);
  return script.heard.at(-1).mark;
}

test.each(['scripted', 'bare'])(
  'a stopped turn of the provider %s can call no tool, and it is stopping until its last process has ended',
  async (provider) => {
    const [agent, other] = [await TestAgent.create(world, provider), await TestAgent.create(world)];
    const message = JSON.stringify({ agentId: other.id, content: 'hello' });
    const mark = await inSlowStep(
      agent,
      provider,
      [COMMIT, DAEMON],
      ['tool land', `tool send_message ${message}`],
    );

    await agent.call('agent.stop');
    expect(await agent.view()).toMatchObject({ status: 'stopping', turnInFlight: false });
    expect((await world.cli('agent', 'list')).stdout).toMatch(/stopping/);
    expect(agent.seen('agent:idle')).toEqual([]);
    script.open(provider);
    await agent.until('idle');

    expect(await processesOf(mark)).toEqual([]);
    expect(script.results.slice(-2)).toEqual(
      Array(2).fill(expect.stringMatching(/^refused: Your turn has been stopped/)),
    );
    expect([(await world.api.requests()).items, await other.rows()]).toEqual([[], []]);
    expect(await world.repo.onRemote('for-each-ref', 'refs/heads/landq-agent')).toBe('');
    expect((await agent.rows()).at(-1).cutShort).toBe('It was stopped by admin.');
  },
);

test('a message that waits behind a slow step is heard, although Stop is pressed twice', async () => {
  const agent = await TestAgent.create(world);
  await inSlowStep(agent, 'twice', [], []);
  const entry = await agent.enqueue('next');

  await agent.call('agent.stop');
  await agent.call('agent.stop');
  expect([await agent.queue(), await agent.texts('user')]).toEqual([[entry], ['slow twice']]);
  expect(await agent.send('last')).toMatchObject({ queued: true });
  script.open('twice');
  await agent.until('idle');

  expect((await agent.texts()).slice(-3)).toEqual(['next', 'last', 'heard next\nheard last']);
});

test('a message that is stopped before any process has heard it returns to the queue, and its row says so', async () => {
  const agent = await TestAgent.create(world);
  await inSlowStep(agent, 'unheard', [], []);
  await agent.send('urgent', { priority: 'interrupt' });
  expect((await agent.rows()).at(-1).unheard).toBe(true);

  await agent.call('agent.stop');
  script.open('unheard');
  expect(await agent.until('idle')).toMatchObject({ hasHeldMessage: true });
  expect(await agent.queue()).toMatchObject([{ content: 'urgent', heldByStop: true }]);
  expect((await agent.rows()).at(-1).unheard).toBe(true);

  await world.cli('agent', 'queue', agent.id, '--edit', (await agent.queue())[0].id, 'urgent');
  await agent.send('refuse held');
  await agent.until('failed');
  expect(script.heard.at(-1).briefing).not.toContain('urgent');
  script.open('held');
  await world.cli('agent', 'retry', agent.id);
  expect(await agent.until('idle')).toMatchObject({ hasHeldMessage: true });
  // This is a second person's click on Retry, after the failure has been cleared.
  await agent.call('agent.retry', { failureOnly: true });
  expect(await agent.queue()).toMatchObject([{ content: 'urgent', heldByStop: true }]);

  await agent.call('agent.retry');
  await agent.until('idle');
  expect(await agent.texts('user')).toEqual(['slow unheard', 'urgent', 'refuse held']);
  expect((await agent.rows()).filter(({ unheard }) => unheard)).toEqual([]);
  expect(script.heard.at(-1).texts).toEqual(['urgent']);
});

test('an interrupted turn cannot land either, and a stop after the interrupt still ends its processes', async () => {
  const agent = await TestAgent.create(world);
  const mark = await inSlowStep(agent, 'interrupted', [COMMIT, DAEMON], ['tool land']);
  await agent.send('never mind', { priority: 'interrupt' });
  await agent.call('agent.stop');
  expect((await agent.view()).status).toBe('stopping');
  script.open('interrupted');
  await agent.until('idle');

  expect(script.results.at(-1)).toMatch(/^refused: Your turn has been stopped/);
  expect(await processesOf(mark)).toEqual([]);
});

test(
  "an idle agent's children end with it, and a stop outlives the death of its owner",
  agentStory(
    { providers: { scripted: { cancelTimeout: '5m' }, hasty: { idleTimeout: '100ms', sandbox: 'off' } } },
    async (own, ownScript) => {
      const idle = await TestAgent.create(own, 'hasty');
      await idle.does(DAEMON);
      await waitFor(
        'its processes to end',
        async () => (await processesOf(ownScript.heard[0].mark)).length === 0,
      );

      const agent = await TestAgent.create(own);
      await agent.send(`${DAEMON}\nslow never`);
      await agent.streamed('holding never');
      await agent.call('agent.stop');
      await own.stop('SIGKILL');
      await own.store.db.run('UPDATE agent_owners SET lease_until = 0');
      await own.start();

      await (await TestAgent.watch(own.api.connection, agent.id)).until('idle');
      expect(await processesOf(ownScript.heard[1].mark)).toEqual([]);
      expect(ownScript.heard).toHaveLength(2);
    },
  ),
);
