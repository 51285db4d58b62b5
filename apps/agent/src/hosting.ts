import { failTurn, onInbox } from '@landq/agents';
import { AGENT_CHANNELS, turnOpened } from '@landq/contracts';
import { every } from '@landq/platform-consume';
import { type Context, defineEffect, type Service } from '@landq/worker';
import type { Host } from './host';

const LOOK_AGAIN_MS = 1_000;

const hosts = new WeakMap<Context['db'], Host>();

export const hostAgents: Service = async (context) => {
  const { db, bus, log, config } = context;
  if (!config.agents) return async () => undefined;
  // Loaded late, so that a landq with no agents does not pay for the protocols' libraries.
  const { Host } = await import('./host');
  const settings = config.agents;

  const unlisten = bus.listen(AGENT_CHANNELS.turn, (id) => hosts.get(db)?.poke(id));
  const stopLooking = every(LOOK_AGAIN_MS, "looking for agents' turns", log, async () => {
    let host = hosts.get(db);
    if (!host || host.lease.signal.aborted) {
      await host?.close();
      hosts.set(db, (host = await Host.open(context, settings)));
    }
    await host.look();
  });
  return async () => {
    unlisten();
    await stopLooking();
    await hosts.get(db)?.close();
  };
};

/** It only saves waiting for the next look, since the turn is stored. A replica that is full leaves it to others. */
export const takeUpTurn = defineEffect(turnOpened, async ({ queue, agent: n }, context) => {
  if (context.config.agents) return hosts.get(context.db)?.attend({ queue, n });
  await onInbox(context, { queue, n }, async (inbox) => {
    const { turn } = inbox.agent;
    if (turn && !turn.begun) await failTurn(inbox, turn, 'The config has no agents.providers.');
  });
});
