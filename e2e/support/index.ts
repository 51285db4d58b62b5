import { allOf, listQueues, QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { World, type WorldOptions } from './world';

export * from './backup';
export * from './processes';
export * from './world';

export interface StoryOptions extends WorldOptions {
  /** The story makes landq fail on purpose, so errors in its log do not fail it. */
  expectErrors?: boolean;
  /** Runs before landq starts. */
  prepare?(world: World): void | Promise<void>;
}

/** What must hold after every story: each request ended once, with a reason, and nothing is left over. */
async function checkAftermath(world: World, { expectErrors }: StoryOptions): Promise<void> {
  const { connection } = world.api;
  for (const { name } of await listQueues(connection)) {
    const api = new QueueClient(connection, name);
    await waitFor(`${name} to be idle`, async () => {
      const { inFlight, slotsInUse } = await api.read();
      const pending = (await allOf(api.messages)).filter(({ state }) => state === 'pending');
      if (inFlight + slotsInUse + pending.length === 0) return true;
      throw new Error(JSON.stringify({ inFlight, slotsInUse, pending }));
    });
    for (const { id, history, reason } of await allOf(api.requests)) {
      const finals = history.filter(({ status }) => !['accepted', 'speculating', 'landing'].includes(status));
      if (finals.length !== 1 || !reason?.message) throw new Error(`${id} did not end once, with a reason`);
    }
  }
  const { errors } = world;
  if (errors.length > 0 && !expectErrors) throw new Error(`landq logged errors:\n${errors.join('\n')}`);
}

/** Makes a test's body, which is given a running landq of its own. */
export function story(options: StoryOptions, play: (world: World) => Promise<void>): () => Promise<void> {
  return async () => {
    const world = await World.create(options);
    try {
      await options.prepare?.(world);
      await play(await world.start());
      await checkAftermath(world, options);
    } catch (error) {
      process.stderr.write(`landq's log:\n${world.log.slice(-6_000)}\n`);
      throw error;
    } finally {
      await world.destroy();
    }
  };
}
