import { World } from '@landq/e2e';
import { timed } from './measure';

/** Kills the worker that holds some work, with a second replica already running, and times the hand-over. */
async function handOver(world: World, app: string, resumed: () => Promise<unknown>): Promise<string> {
  await world.launch(`${app}.2`);
  const ms = await timed(async () => {
    await world.processes.get(app)?.stop('SIGKILL');
    await resumed();
  });
  return `${(ms / 1000).toFixed(1)} s`;
}

export async function benchRecovery(): Promise<void> {
  const world = await World.create({ separate: true });
  try {
    const a = await (await world.start()).land('a');
    const first = await world.ci.running(a);
    const build = await handOver(world, 'build', () =>
      world.ci.ended(first.id).then(() => world.ci.running(a)),
    );

    world.pushes.hold('after');
    await world.ci.pass(a);
    await world.pushes.held('after');
    const push = await handOver(world, 'runway', () => world.ended(a));
    console.log(
      `After SIGKILL, a build runs again in ${build}, and a push is settled in ${push} (target: 10 s)`,
    );
  } finally {
    await world.destroy();
  }
}
