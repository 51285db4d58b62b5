import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { waitFor } from '@landq/testing';
import { WebSocket } from 'ws';
import { TOKEN, World } from '../support';
import { openRpc, TestAgent } from './support';

// No worker runs, so an agent's first turn stays open and all else queues.
let world, url;
beforeAll(async () => {
  const agents = { providers: { scripted: { command: ['true'] } } };
  world = await World.create({ config: (main) => ({ agents, queues: { main, side: main } }) });
  await world.writeConfig();
  await world.launch('gateway');
  ({ url } = world.api.connection);
});
afterAll(async () => {
  await world.destroy();
  expect(world.errors).toEqual([]);
});

async function open(headers = { authorization: `Bearer ${TOKEN}` }, query = '') {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws${query}`, { headers });
  await once(socket, 'open');
  return socket;
}

async function exchange(frame) {
  const socket = await open();
  socket.send(typeof frame === 'string' ? frame : JSON.stringify({ jsonrpc: '2.0', id: 7, ...frame }));
  const [answer] = await once(socket, 'message');
  socket.close();
  return JSON.parse(answer);
}

async function busyAgent() {
  const agent = await TestAgent.create(world);
  await agent.send('first');
  return agent;
}

test('the socket needs a token, and refuses a page of another origin', async () => {
  await expect(open({})).rejects.toThrow('401');
  await expect(open({}, '?token=wrong')).rejects.toThrow('401');
  for (const origin of ['https://elsewhere.example', 'null']) {
    await expect(open({ origin }, `?token=${TOKEN}`)).rejects.toThrow('403');
  }
  (await open({ origin: url }, `?token=${TOKEN}`)).close();
});

test('a token may come as a subprotocol, which the response does not repeat', async () => {
  const offer = (...protocols) => new WebSocket(`${url.replace('http', 'ws')}/ws`, protocols);
  await expect(once(offer('landq', 'bearer.wrong%'), 'open')).rejects.toThrow('401');

  const escaped = Buffer.from(TOKEN).toString('hex').replace(/../g, '%$&');
  const socket = offer(`bearer.${escaped}`, 'landq');
  await once(socket, 'open');
  expect(socket.protocol).toBe('landq');
  socket.close();
});

test('a read token cannot write, and loses its socket when it is revoked', async () => {
  const { token } = JSON.parse(
    (await world.cli('token', 'create', 'viewer', '--role', 'read', '--json')).stdout,
  );
  const viewer = await TestAgent.watch({ url, token }, (await busyAgent()).id);

  expect(await viewer.queue()).toEqual([]);
  await expect(viewer.send('hello')).rejects.toMatchObject({ code: 'forbidden' });
  await expect(
    viewer.rpc.call('agent.create', { workspaceId: 'main', provider: 'scripted' }),
  ).rejects.toMatchObject({
    code: 'forbidden',
  });
  await world.cli('token', 'revoke', 'viewer');
  expect((await viewer.rpc.closed).message).toMatch(/token is no longer valid/);
});

test('an HTTP call that offers an upgrade to h2c keeps its body', async () => {
  const headers = { authorization: `Bearer ${TOKEN}`, connection: 'Upgrade', upgrade: 'h2c' };
  const call = request(`${url}/v1/queues/side/pause`, { method: 'POST', headers }).end('{"reason":"lunch"}');
  expect(await json((await once(call, 'response'))[0])).toMatchObject({ paused: true, pauseReason: 'lunch' });
});

test.each([
  ['{"jsonrpc"', null, -32700],
  ['[]', null, -32600],
  ['null', null, -32600],
  [{ jsonrpc: '1.0', method: 'agent.list' }, 7, -32600],
  [{ method: 'agent.list', params: 'main' }, 7, -32600],
  [{ method: 'toString' }, 7, -32601],
])('the frame %j is refused', async (frame, id, code) => {
  expect(await exchange(frame)).toMatchObject({ jsonrpc: '2.0', id, error: { code } });
});

test.each([
  ['agent.get', {}, 'invalid-params', 'agentId is required'],
  ['agent.get', ['x'], 'invalid-params', 'params must be an object'],
  ['agent.get', { agentId: 'main/agent/999' }, 'not-found', 'There is no agent'],
  ['agent.stop', { agentId: 'nobody' }, 'not-found', 'There is no agent'],
  ['agent.list', { workspaceId: 'other' }, 'not-found', 'The queues are: main, side'],
  [
    'agent.create',
    { workspaceId: 'main', provider: 'constructor' },
    'not-found',
    'The providers are: scripted',
  ],
  ['agent.sendMessage', { agentId: 'x', content: ' ' }, 'invalid-params', 'content is empty'],
  ['events.subscribe', { eventTypes: ['agent*'] }, 'invalid-params', 'an exact type'],
])('%s with %j is refused', async (method, params, code, message) => {
  expect((await exchange({ method, params })).error).toEqual({
    code: -32602,
    message: expect.stringContaining(message),
    data: { code },
  });
});

test('metadata must be an object, and null is the same as none', async () => {
  const agent = await busyAgent();
  for (const method of ['agent.sendMessage', 'agent.queueMessage']) {
    for (const messageMetadata of ['text', 0, false, []]) {
      expect(
        await exchange({ method, params: { agentId: agent.id, content: 'x', messageMetadata } }),
      ).toEqual({
        jsonrpc: '2.0',
        id: 7,
        error: {
          code: -32602,
          message: 'messageMetadata must be an object',
          data: { code: 'invalid-params' },
        },
      });
    }
  }
  const content = 'any text: \0 \ud800 😀 \' " \\ ?';
  await agent.enqueue(content, null);
  const [id, queuedAt, turnId] = Array(3).fill(expect.any(String));
  expect(await agent.queue()).toEqual([{ id, content, queuedAt, position: 0, turnId }]);
});

test('a repeated idempotency key gives the first agent, and a request must name a real one', async () => {
  const rpc = await openRpc(world.api.connection);
  const create = () =>
    rpc.call('agent.create', { workspaceId: 'side', provider: 'scripted', idempotencyKey: 'k' });
  const agent = {
    id: 'side/agent/1',
    name: 'scripted-1',
    status: 'idle',
    provider: 'scripted',
    turnInFlight: false,
    metadata: {},
    openQuestions: [],
    pendingPermissions: [],
    hasHeldMessage: false,
    outOfRounds: false,
    requests: [],
    lastActivityAt: null,
  };

  expect(await Promise.all([create(), create()])).toEqual([{ agent }, { agent }]);
  expect(await rpc.call('agent.list', { workspaceId: 'side' })).toEqual({ agents: [agent] });
  for (const agentId of ['nobody', 'main/agent/999', agent.id]) {
    await expect(world.submit('main', { agentId })).rejects.toMatchObject({
      status: 400,
      code: 'unknown-agent',
    });
  }
});

test('a subscription gets only its types and its workspace, until it ends', async () => {
  const agent = await busyAgent();
  const [exact, elsewhere] = [[], []];
  const unsubscribe = await agent.rpc.subscribe({ eventTypes: ['agent:queue:updated'] }, (event) =>
    exact.push(event),
  );
  await agent.rpc.subscribe({ eventTypes: ['agent:*'], workspaceId: 'side' }, (event) =>
    elsewhere.push(event),
  );
  const entry = await agent.enqueue('a');
  await agent.queue();
  await unsubscribe();
  await agent.call('agent.stop');
  await agent.queue();

  expect(elsewhere).toEqual([]);
  expect(exact).toEqual([
    {
      type: 'agent:queue:updated',
      workspaceId: 'main',
      id: expect.any(String),
      timestamp: expect.any(String),
      actor: { type: 'user', id: 'admin' },
      data: { agentId: agent.id, queue: [entry] },
    },
  ]);
  expect(await agent.rpc.call('events.unsubscribe', { subscriptionId: 'none' })).toEqual({ success: false });
});

test('what is over a limit is refused by name, and calls sent together keep their order', async () => {
  const [deep, wide] = [await busyAgent(), await busyAgent()];
  wide.rpc.close();
  const contents = Array.from({ length: 200 }, (_, n) => `message ${n}`);
  await Promise.all(contents.map((content) => deep.enqueue(content)));
  await expect(deep.enqueue('one more')).rejects.toMatchObject({
    code: 'queue-full',
    message: expect.stringContaining('limit of 200 messages'),
  });
  expect((await deep.queue()).map(({ content }) => content)).toEqual(contents);
  deep.rpc.close();

  const agent = await TestAgent.watch(world.api.connection, wide.id);
  const largest = 'é'.repeat(64 * 1024);
  await expect(agent.enqueue(`${largest}x`)).rejects.toThrow('content is over the limit of 128 KiB');
  await expect(agent.enqueue('x', { largest })).rejects.toThrow(
    'messageMetadata is over the limit of 64 KiB',
  );
  await expect(Promise.all(Array.from({ length: 8 }, () => agent.enqueue(largest)))).rejects.toThrow(
    'limit of 1 MiB',
  );
  await expect(agent.enqueue('x'.repeat(1024 * 1024))).rejects.toThrow('1009');
});

test('a subscriber that does not read is closed at its limit, and holds up nobody', async () => {
  const agent = await busyAgent();
  const slow = await open();
  for (let id = 0; id < 100; id++) {
    slow.send(
      JSON.stringify({ jsonrpc: '2.0', id, method: 'events.subscribe', params: { eventTypes: ['agent:*'] } }),
    );
  }
  let frames = 0;
  slow.on('message', () => frames++);
  await waitFor('its subscriptions', () => frames === 100);
  slow.pause();

  // The gateway has 2.8 MB to send for each of its subscriptions.
  for (let n = 0; n < 7; n++) await agent.enqueue('x'.repeat(100_000));
  expect(await agent.queue()).toHaveLength(7);
  slow.resume();

  const [code, reason] = await once(slow, 'close');
  expect([code, String(reason)]).toEqual([1008, 'the backlog of unread frames is over the limit of 32 MiB']);
});
