import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listQueues, QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { story } from './support';

async function restartWith(world, options) {
  await world.stop();
  world.options = options;
  await world.start();
}

test(
  'workers that start with different files all follow the one that started last, and say so',
  story({}, async (world) => {
    const other = join(world.folder, 'other.yaml');
    const text = readFileSync(world.configFile, 'utf8');
    writeFileSync(other, text.replace('build:', 'buildBudget: 7\n    build:\n      timeout: 9m'));
    await world.launch('build', [], { LANDQ_CONFIG: other });
    await waitFor('the other workers to follow', async () => (await world.api.read()).buildBudget === 7);
    expect(world.log).toMatch(/another config has come into force/);

    world.ci.runFreely();
    expect(await world.outcomes(await world.land('a'))).toEqual(['landed']);
    expect(await world.ci.builds()).toHaveLength(1);
  }),
);

test(
  'a request does not land on a target that was named after it was accepted',
  story({}, async (world) => {
    const { repo } = world;
    await repo.commit('release', { version: '1' });
    await repo.commit('main', { newer: '' });
    const a = await world.land('a');
    await world.ci.running(a);

    await restartWith(world, { queue: { target: 'release' } });
    world.ci.runFreely();
    const { status, reason, destination } = await world.ended(a);
    expect([status, destination.target]).toEqual(['rejected', 'main']);
    expect(reason.message).toMatch(/accepted for main of .*, but the queue now lands on release of/);
    expect(await repo.log('release')).toEqual(['release']);

    // The commits that only the old target has were not purged from the new one.
    expect(await world.outcomes(await world.submit('a'))).toEqual(['landed']);
    expect(await repo.files('release')).toEqual(['README', 'a.txt', 'newer', 'version']);
  }),
);

test(
  'naming the default branch as the target changes nothing for a request in flight',
  story({}, async (world) => {
    const a = await world.land('a');
    await world.ci.running(a);
    await restartWith(world, { queue: { target: 'main' } });
    world.ci.runFreely();
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

test(
  "a renamed queue's requests can be read, and end",
  story({}, async (world) => {
    const a = await world.land('a');
    await world.ci.running(a);
    await restartWith(world, { config: (main) => ({ queues: { trunk: main } }) });

    expect((await world.ended(a)).reason.message).toMatch(/main was renamed or removed/);
    expect((await world.cli('status', a)).stdout).toContain('rejected');
    await expect(world.submit('a')).rejects.toThrow('no longer in the config');
    expect((await listQueues(world.api.connection)).map(({ name }) => name)).toEqual(['trunk']);
    expect(await world.api.read()).toMatchObject({ inFlight: 0, slotsInUse: 0 });
  }),
);

test(
  "a remote that hangs under one queue's builds holds up no other queue",
  story(
    {
      config: (main) => ({
        queues: { main, stuck: { ...main, target: 'other', buildBudget: 12, build: { external: true } } },
      }),
    },
    async (world) => {
      const stuck = new QueueClient(world.api.connection, 'stuck');
      await world.repo.commit('other', {});
      const names = Array.from({ length: 12 }, (_, n) => `change-${n}`);
      await world.repo.branchAll(Object.fromEntries(names.map((name) => [name, { [name]: '' }])));
      world.pushes.hold();
      const ids = [];
      for (const name of names) ids.push((await stuck.submit({ changes: [name] })).id);
      await waitFor('its builds to be planned', async () => (await stuck.read()).slotsInUse === 12);

      const a = await world.land('a');
      expect(await world.ci.pass(a)).toMatchObject({ status: 'passed' });

      for (const id of ids.reverse()) await stuck.cancel(id);
      world.pushes.allow();
      await waitFor('its builds to end', async () => {
        for (const { id } of (await stuck.builds({ status: 'stopping' })).items)
          await stuck.report(id, { status: 'cancelled' });
        return (await stuck.read()).slotsInUse === 0;
      });
    },
  ),
);
