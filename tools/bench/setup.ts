import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { World } from '@landq/e2e';
import { waitFor } from '@landq/testing';
import { median, report } from './measure';

const WARM_SAMPLES = 3;
const COLD_LIMIT_MS = 15 * 60_000;

/** landq's own dependencies, installed by npm, are the real `node_modules`. */
export async function benchSetup(): Promise<void> {
  const read = (name: string): Promise<string> => readFile(join(__dirname, '../..', name), 'utf8');
  const files = {
    'package.json': await read('package.json'),
    'package-lock.json': await read('package-lock.json'),
  };
  const manifest = { ...(JSON.parse(files['package.json']) as object), scripts: {} };
  // This is the set-up that `landq init` writes. Each one has a new home, so a cold one downloads every package.
  const world = await World.create({
    files: { ...files, 'package.json': JSON.stringify(manifest) },
    queue: { build: { setup: { preset: 'npm' }, command: 'test -d node_modules/nx' } },
  });
  try {
    await world.start();
    async function buildMs(name: string): Promise<number> {
      const request = await world.land(name);
      const { id } = await world.ci.running(request);
      await waitFor('the install', async () => (await world.api.build(id)).endedAt, COLD_LIMIT_MS);
      const { startedAt, endedAt, status } = await world.api.build(id);
      if (status !== 'passed' || !startedAt || !endedAt)
        throw new Error(`The build of ${name} ended as ${status}`);
      await world.ended(request);
      return Date.parse(endedAt) - Date.parse(startedAt);
    }
    const cold = await buildMs('cold');
    const warm = [];
    for (let sample = 0; sample < WARM_SAMPLES; sample++) warm.push(await buildMs(`warm-${sample}`));
    report('A warm set-up, against a cold one', 'ms', median(warm), cold, 'at most 0.3, goal 0.05');
  } finally {
    await world.destroy();
  }
}
