import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { QueueClient } from '@landq/client';
import { TOKEN, World } from '@landq/e2e';
import { waitFor } from '@landq/testing';
import { costOver, type Cost, report, statementsOf } from './measure';
import { onTrack, tree } from './track';

const COUNT = 200;
const QUEUES = Array.from({ length: COUNT }, (_, n) => `q${n}`);
const SETTLE_MS = 10_000;
const MEASURE_SEC = 30;
const CHANGES = 10;

/** Gives each queue a job that sleeps, and measures landq once they have all started. */
async function busyCost(checkout: string, topKeys: object): Promise<Cost & { lost: number }> {
  // The release would refuse the sandbox's keys, which a story's config has.
  const build = { command: 'sleep 1200' };
  const config = (main: object): Record<string, unknown> => ({
    ...topKeys,
    queues: Object.fromEntries(
      QUEUES.map((name) => [name, structuredClone({ ...main, build, pollInterval: undefined })]),
    ),
  });
  const world = await World.create({ config });
  await world.writeConfig();
  await world.repo.commit('change', { file: '' });
  const child = spawn(process.execPath, [join(checkout, 'dist/landq.js'), 'up'], {
    env: { PATH: process.env.PATH, ...world.envFor('up') },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  try {
    const url = String(/http\S+/.exec(String(await once(child.stdout, 'data')))?.[0]);
    const clients = QUEUES.map((queue) => new QueueClient({ url, token: TOKEN }, queue));
    await Promise.all(clients.map((api) => api.submit({ changes: ['change'] })));
    for (const api of clients)
      await waitFor(
        `a build of ${api.queue}`,
        async () => (await api.builds({ status: 'running' })).items[0],
      );
    await delay(SETTLE_MS);
    const cost = await costOver(world, Number(child.pid), MEASURE_SEC);
    const pages = await Promise.all(clients.map((api) => api.builds({ status: 'lost' })));
    const lost = pages.flatMap(({ items }) => items);
    for (const reason of new Set(lost.map(({ detail }) => detail)))
      console.log(`A build was lost: ${reason}`);
    return { ...cost, lost: lost.length };
  } finally {
    child.kill();
    await once(child, 'exit');
    await world.destroy();
  }
}

export async function benchQueues(): Promise<void> {
  const own = await busyCost(join(__dirname, '../..'), { maxJobs: COUNT });
  const what = `${COUNT} queues with a sleeping job each`;
  console.log(
    `${what}: ${own.lost} lost, ${own.statements.toFixed(0)} statements a second, ${own.percent.toFixed(1)}% of a core`,
  );
  const release = process.env.LANDQ_BENCH_RELEASE;
  if (!release)
    return console.log('For the ratios, set LANDQ_BENCH_RELEASE to a built checkout of release 0.2.0.');
  const baseline = await busyCost(release, {});
  console.log(`The release lost ${baseline.lost}`);
  report(what, 'statements a second', own.statements, baseline.statements, 'at most 0.2');
  report(what, '% of a core', own.percent, baseline.percent, 'at most 0.2');
}

export function benchStreams(): Promise<void> {
  return onTrack(1 + 2 * CHANGES, tree(100), async ({ world, branches, land }) => {
    async function statementsEach(count: number): Promise<number> {
      const before = await statementsOf(world);
      for (const branch of branches.splice(0, count)) await land([branch]);
      return ((await statementsOf(world)) - before) / count;
    }
    await statementsEach(1);
    const alone = await statementsEach(CHANGES);

    const over = new AbortController();
    let connected = 0;
    const onConnection = (): void => void connected++;
    const following = Array.from({ length: COUNT }, async () => {
      const events = world.api.events(undefined, { signal: over.signal, onConnection });
      while (!(await events.next()).done);
    });
    await waitFor('the streams to open', () => connected >= COUNT);
    const followed = await statementsEach(CHANGES);
    over.abort();
    await Promise.all(following);
    report(`A change that ${COUNT} event streams follow`, 'statements', followed, alone, 'at most 1.5');
  });
}
