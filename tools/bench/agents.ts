import { join } from 'node:path';
import { RpcClient } from '@landq/client';
import type { AgentEventType } from '@landq/contracts';
import type { Database } from '@landq/database';
import { World } from '@landq/e2e';
import { WebSocket } from 'ws';
import { median, report, timed } from './measure';

const WARM_UP = 100;
const SAMPLES = 400;
const HELD = 2;
const COMMAND = [process.execPath, join(__dirname, '../../dist/landq.js'), 'demo-agent'];

/** The baseline: lock a row, change it, insert a 200-byte row, commit. */
async function bareTransaction(db: Database): Promise<() => Promise<void>> {
  await db.run('CREATE TABLE bare_state (id INT PRIMARY KEY, n INT)');
  await db.run('CREATE TABLE bare_log (seq INT AUTO_INCREMENT PRIMARY KEY, body TEXT)');
  await db.run('INSERT INTO bare_state VALUES (1, 0)');
  return () =>
    db.transaction(async (tx) => {
      await tx.rows('SELECT n FROM bare_state WHERE id = 1 FOR UPDATE');
      await tx.run('UPDATE bare_state SET n = n + 1 WHERE id = 1');
      await tx.run('INSERT INTO bare_log (body) VALUES (?)', ['x'.repeat(200)]);
    });
}

/** Gives an agent a queue whose entries are held by `editing`, so that it is idle all the same. */
async function fillQueue(rpc: RpcClient, agentId: string): Promise<void> {
  await rpc.call('agent.sendMessage', { agentId, content: 'busy' });
  for (let held = 0; held < HELD; held++) {
    const { id } = (await rpc.call('agent.queueMessage', { agentId, content: 'held' })).queuedMessage;
    await rpc.call('agent.editQueuedMessage', { agentId, messageId: id, content: 'held', editing: true });
  }
  await rpc.call('agent.stop', { agentId });
}

/**
 * Median times from `agent.queueMessage` until a subscriber hears that the row is stored, and of a bare
 * transaction after each. Under `up` a real process takes each turn; with the gateway alone the turn is stopped.
 */
async function measure(app: 'up' | 'gateway', count: number): Promise<{ ours: number; bare: number }> {
  const world = await World.create({
    config: () => ({ agents: { providers: { scripted: { command: COMMAND } } } }),
  });
  try {
    await world.writeConfig();
    await world.launch(app);
    const rpc = await RpcClient.connect(world.api.connection, WebSocket);
    const agents: string[] = [];
    while (agents.length < count) {
      const { agent } = await rpc.call('agent.create', { workspaceId: 'main', provider: 'scripted' });
      agents.push(agent.id);
      if (app === 'gateway') await fillQueue(rpc, agent.id);
    }
    const waiting = new Map<AgentEventType, () => void>();
    const next = (type: AgentEventType): Promise<void> =>
      new Promise((resolve) => waiting.set(type, resolve));
    await rpc.subscribe({ eventTypes: ['agent:*'] }, ({ type }) => waiting.get(type)?.());

    const baseline = await bareTransaction(world.store.db);
    const [ours, bare]: [number[], number[]] = [[], []];
    for (let n = 0; n < WARM_UP + SAMPLES; n++) {
      const agentId = String(agents[(n * 7) % count]);
      const [stored, idle] = [next('agent:message'), next('agent:idle')];
      ours.push(
        await timed(() =>
          Promise.all([rpc.call('agent.queueMessage', { agentId, content: 'x'.repeat(200) }), stored]),
        ),
      );
      if (app === 'gateway') await rpc.call('agent.stop', { agentId });
      await idle;
      bare.push(await timed(baseline));
    }
    rpc.close();
    return { ours: median(ours.slice(WARM_UP)), bare: median(bare.slice(WARM_UP)) };
  } finally {
    await world.destroy();
  }
}

export async function benchAgents(): Promise<void> {
  const one = await measure('up', 1);
  report(
    'Enqueue to stored row on an idle agent, against a bare transaction',
    'ms',
    one.ours,
    one.bare,
    'within 10',
  );
  const [few, many] = [await measure('gateway', 100), await measure('gateway', 1_000)];
  report(
    "A message among 1,000 agents' queues, against among 100",
    'bare transactions',
    many.ours / many.bare,
    few.ours / few.bare,
    'flat',
  );
}
