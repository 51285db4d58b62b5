import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { QueueClient } from '@landq/client';
import { TOKEN, World } from '@landq/e2e';
import { waitFor } from '@landq/testing';
import { type Cost, costOver, report } from './measure';

const QUEUES = Array.from({ length: 50 }, (_, n) => `q${n}`);
const SETTLE_MS = 65_000;
const MEASURE_SEC = 60;

async function measure(world: World, pid: number): Promise<Cost> {
  await delay(SETTLE_MS);
  return costOver(world, pid, MEASURE_SEC);
}

/** Measures 50 queues that have had no request, and then again once each has had one. */
async function idleCosts(checkout: string): Promise<Cost[]> {
  // The release would refuse the sandbox's keys, which a story's config has.
  const build = { command: 'true' };
  const config = (main: object): Record<string, unknown> => ({
    queues: Object.fromEntries(QUEUES.map((name) => [name, { ...main, build, pollInterval: undefined }])),
  });
  const world = await World.create({ config });
  await world.writeConfig();
  const env = { PATH: process.env.PATH, ...world.envFor('up') };
  const child = spawn(process.execPath, [join(checkout, 'dist/landq.js'), 'up'], {
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  try {
    const url = String(/http\S+/.exec(String(await once(child.stdout, 'data')))?.[0]);
    const unused = await measure(world, Number(child.pid));
    for (const queue of QUEUES) {
      const api = new QueueClient({ url, token: TOKEN }, queue);
      const { id } = await api.submit({ changes: ['main'] });
      await waitFor(`${id} to end`, async () => (await api.request(id)).endedAt);
    }
    return [unused, await measure(world, Number(child.pid))];
  } finally {
    child.kill();
    await once(child, 'exit');
    await world.destroy();
  }
}

export async function benchIdle(): Promise<void> {
  const release = process.env.LANDQ_BENCH_RELEASE;
  if (!release)
    return console.log(
      'Skipped. Set LANDQ_BENCH_RELEASE to a built checkout of release 0.1.0, which is the baseline.',
    );
  const [own, baseline] = [await idleCosts(join(__dirname, '../..')), await idleCosts(release)];
  for (const [at, what] of ['50 unused queues', '50 queues, a minute after their last request'].entries()) {
    report(
      what,
      'statements a second',
      Number(own[at]?.statements),
      Number(baseline[at]?.statements),
      'at most 0.2, goal 0.05',
    );
    report(
      what,
      '% of a core',
      Number(own[at]?.percent),
      Number(baseline[at]?.percent),
      'at most 0.2, goal 0.05',
    );
  }
}
