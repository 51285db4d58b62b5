import { failTurn, withAgentLock } from '@landq/agents';
import { AGENT_CHANNELS, turnOpened } from '@landq/contracts';
import { every } from '@landq/platform-consume';
import { type Context, defineEffect, type Service } from '@landq/worker';
import type { Host } from './host';

const POLL_MS = 1_000;

const hosts = new WeakMap<Context['db'], Host>();

export const hostAgents: Service = async (context) => {
  const { db, bus, log, config } = context;
  let hostedSettings: string | undefined;

  const unlisten = bus.listen(AGENT_CHANNELS.turn, (id) => hosts.get(db)?.wake(id));
  const stopPolling = every(POLL_MS, "looking for agents' turns", log, async () => {
    let host = hosts.get(db);
    const settings = config.agents;
    if (host && (host.lease.signal.aborted || JSON.stringify(settings) !== hostedSettings)) {
      hosts.delete(db);
      await host.close();
      host = undefined;
    }
    if (!host && settings) {
      // This is imported on demand, so that a landq with no agents does not load the ACP and MCP libraries.
      host = await (await import('./host')).Host.open(context, settings);
      hosts.set(db, host);
      hostedSettings = JSON.stringify(settings);
    }
    await host?.poll();
  });
  return async () => {
    unlisten();
    await stopPolling();
    await hosts.get(db)?.close();
  };
};

/**
 * Starts a turn as soon as it is opened. The turn is stored, so if this replica is full or does not own the
 * agent, a replica's next poll finds it.
 */
export const onTurnOpened = defineEffect(turnOpened, async ({ queue, agent: n }, context) => {
  if (context.config.agents) return hosts.get(context.db)?.runOpenTurn({ queue, n });
  await withAgentLock(context, { queue, n }, async (locked) => {
    const { turn } = locked.agent;
    if (turn && !turn.begun) await failTurn(locked, turn, 'The config has no agents.providers.');
  });
});
