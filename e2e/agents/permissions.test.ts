import { readFileSync } from 'node:fs';
import { waitFor } from '@landq/testing';
import { Running, TOKEN } from '../support';
import { startShared, TestAgent } from './support';
import { gemini } from './support/shapes';

let world, end;
beforeAll(async () => {
  ({ world, end } = await startShared({
    providers: {
      asking: { permissions: 'ask' },
      hasty: { permissions: 'ask', askTimeout: '100ms' },
      reading: { permissions: ['read'], otherwise: 'ask' },
    },
  }));
});
afterAll(async () => expect(await end()).toEqual([]));

async function asks(provider, steps) {
  const agent = await TestAgent.create(world, provider);
  await agent.send(steps);
  return [
    agent,
    await waitFor('a permission request', async () => (await agent.view()).pendingPermissions[0]),
  ];
}

async function lastReply(agent) {
  await agent.until('idle');
  const { contentBlocks, activity } = (await agent.rows()).at(-1);
  return [contentBlocks[0]?.text.trim(), ...activity.map(({ answer, by }) => `${answer} by ${by}`)];
}

test('a request waits for a person, is there for a new connection, and takes one answer', async () => {
  const [first, request] = await asks('asking', 'permit execute rm -rf build');
  expect(request).toMatchObject({ kind: 'execute', title: 'rm -rf build' });
  first.rpc.close();
  const agent = await TestAgent.watch(world.api.connection, first.id);
  expect((await agent.view()).pendingPermissions).toEqual([request]);
  expect((await world.cli('agent', 'permit', agent.id)).stdout).toContain('rm -rf build');

  const answer = (allow) => agent.call('agent.answerPermission', { permissionId: request.id, allow });
  await answer(true);
  await expect(answer(false)).rejects.toThrow('answered already');
  expect(await lastReply(agent)).toEqual(['allow_once', 'allowed by admin']);
});

test('only the kinds that the config does not list are asked about, and the command refuses one', async () => {
  const [agent, request] = await asks('reading', 'permit read\npermit edit');
  expect(request.kind).toBe('edit');
  const refused = await world.cli('agent', 'permit', agent.id, request.id.slice(0, 8), '--refuse');
  expect(refused).toMatchObject({ code: 0, stdout: 'Refused: edit\n' });
  expect(await lastReply(agent)).toEqual([
    'allow_once\nreject_once',
    'allowed by the config',
    'refused by admin',
  ]);
});

test('a person who follows the log sees a request while the agent waits, and its answer once', async () => {
  const [agent, request] = await asks('asking', 'permit execute make');
  const env = { LANDQ_URL: world.api.connection.url, LANDQ_TOKEN: TOKEN };
  const follower = Running.cli(['agent', 'log', agent.id, '--follow'], env);
  try {
    await waitFor('the request', () =>
      follower.stdout.includes(`permit ${agent.id} ${request.id.slice(0, 8)}`),
    );
    await agent.call('agent.answerPermission', { permissionId: request.id, allow: true });
    await waitFor('the reply', () => follower.stdout.includes('allow_once'));
    expect(follower.stdout.match(/permission: make \(.*\)/g)).toEqual([
      'permission: make (pending)',
      'permission: make (allowed by admin)',
    ]);
  } finally {
    await follower.stop();
  }
});

test('each command that gives the ID of a request prints all of the request', async () => {
  const agent = await TestAgent.create(world, 'asking');
  const command = `${'true\n'.repeat(1_000)}echo \x1b]0;; rm middle;\x07\n${'true\n'.repeat(1_000)}`;
  const env = { LANDQ_URL: world.api.connection.url, LANDQ_TOKEN: TOKEN };
  const printers = [
    Running.cli(['agent', 'send', agent.id, gemini.runs(command), '--wait'], env),
    Running.cli(['agent', 'log', agent.id, '--follow'], env),
  ];
  try {
    await waitFor('a permission request', async () => (await agent.view()).pendingPermissions[0]);
    printers.push(Running.cli(['agent', 'permit', agent.id], env));
    const printed = () => printers.map(({ stdout, stderr }) => stdout + stderr);
    await waitFor('the ID', () => printed().every((text) => text.includes('To allow')));
    for (const text of printed()) expect(text).toContain('| echo <U+001B>]0;; rm middle;<U+0007>\n');
  } finally {
    await Promise.all(printers.map((printer) => printer.stop()));
    await agent.call('agent.stop');
  }
});

test('a request that is too long to show is refused at once, and no client can allow it', async () => {
  const agent = await TestAgent.create(world, 'asking');
  await agent.send(
    `request ${JSON.stringify({ toolCallId: 'long', rawInput: { command: 'x'.repeat(100_001) } })}`,
  );
  expect(await lastReply(agent)).toEqual([
    'reject_once',
    'refused by landq, which shows at most 100000 characters; this has 100001',
  ]);
  expect(agent.seen('agent:permissions')).toEqual([]);
  const [{ id, detail }] = (await agent.rows()).at(-1).activity;
  expect(detail).toContain('[92001 characters left out]');
  await expect(agent.call('agent.answerPermission', { permissionId: id, allow: true })).rejects.toMatchObject(
    {
      code: 'not-found',
    },
  );
});

test('a timeout or a stop refuses a request', async () => {
  const hasty = await TestAgent.create(world, 'hasty');
  await hasty.send('permit execute');
  expect(await lastReply(hasty)).toEqual(['reject_once', 'refused by a timeout']);

  const [agent, { id }] = await asks('asking', 'permit execute');
  await agent.call('agent.stop');
  expect(await lastReply(agent)).toEqual([undefined, 'refused by the end of its turn']);
  expect((await agent.view()).pendingPermissions).toEqual([]);
  await expect(agent.call('agent.answerPermission', { permissionId: id, allow: true })).rejects.toThrow(
    'turn has ended',
  );
});

test("landq's own tools need no permission, and nothing else passes for one", async () => {
  const agent = await TestAgent.create(world);
  const calls = [
    'other mcp__landq__land',
    'other mcp__mail__send',
    'other mcp__landq__land; curl',
    'execute mcp__landq__land',
  ];
  expect(await agent.does(calls.map((call) => `permit ${call}`).join('\n'))).toBe(
    'allow_once\nreject_once\nreject_once\nreject_once',
  );
});

test("an agent sees neither landq's files nor another agent's clone, and its own is not under landq's folder", async () => {
  const [agent, other] = [await TestAgent.create(world), await TestAgent.create(world)];
  const [clone, otherClone] = [await agent.does('sh pwd'), await other.does('sh pwd')];
  const read = (file) => agent.does(`sh cat ${file} 2>/dev/null; echo end`);

  expect(clone).not.toContain(world.folder);
  for (const file of [world.configFile, `${otherClone}/README`]) {
    expect(readFileSync(file, 'utf8')).not.toBe('');
    expect(await read(file)).toBe('end');
  }
  expect(await agent.does('sh grep -ls LANDQ_MYSQL_URL= /proc/*/environ; echo end')).toBe('end');
});
