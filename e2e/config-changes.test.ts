import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listQueues, QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { parse, stringify } from 'yaml';
import { story } from './support';

async function restartWith(world, options) {
  await world.stop();
  world.options = options;
  await world.start();
}

/** Writes a copy of the world's config with another budget, and returns its path. */
function copyWithBudget(world, budget) {
  const copy = join(world.folder, `budget-${budget}.yaml`);
  const text = readFileSync(world.configFile, 'utf8');
  writeFileSync(copy, text.replace('build:', `buildBudget: ${budget}\n    build:\n      timeout: 9m`));
  return copy;
}

const budgetOf = async (world) => (await world.api.read()).buildBudget;
const activityOf = async (world) =>
  (await world.api.activity()).items.map(({ actor, summary }) => `${actor} ${summary}`).reverse();

test(
  'a worker that starts with a new file puts it in force once, and restarts with either copy undo nothing',
  story({}, async (world) => {
    const withOther = { LANDQ_CONFIG: copyWithBudget(world, 7) };
    await world.launch('build', [], withOther);
    await waitFor('the other workers to follow', async () => (await budgetOf(world)) === 7);
    expect(world.log).toMatch(/another config has come into force/);

    await restartWith(world, {});
    expect(await budgetOf(world)).toBe(7);
    expect(world.log).toMatch(/landq.yaml is out of date, so config version 2 stays in force/);

    await world.cli('reload');
    await world.launch('build', [], withOther);
    // A new container has an old copy too, and no memory of it.
    await world.launch('build.2', [], withOther);
    expect(await activityOf(world)).toEqual([
      expect.stringMatching(/^landq started with an edited config, .*budget-7.yaml on .*main.buildBudget/),
      expect.stringMatching(/^admin reloaded the config/),
    ]);
    expect(await budgetOf(world)).toBe(4);

    world.ci.runFreely();
    expect(await world.outcomes(await world.land('a'))).toEqual(['landed']);
    expect(await world.ci.builds()).toHaveLength(1);
  }),
);

test(
  'a config that was sent stands when landq restarts with its old file',
  story({}, async (world) => {
    const { main } = parse(readFileSync(world.configFile, 'utf8')).queues;
    const stricter = {
      ...main,
      build: { ...main.build, command: `test ! -e LINT && ${main.build.command}` },
    };
    const sent = join(world.folder, 'sent.yaml');
    writeFileSync(sent, stringify({ queues: { main: stricter, added: { ...main, target: 'other' } } }));
    await world.repo.commit('other', {});
    await world.repo.commit('b', { 'b.txt': '' });
    expect((await world.cli('reload', '--config', sent)).code).toBe(0);
    const added = () => new QueueClient(world.api.connection, 'added');
    await added().pause();
    await added().submit({ changes: ['b'] });

    await world.stop();
    appendFileSync(world.configFile, '# A comment is no edit.\n');
    await world.launch('up');
    world.ci.runFreely();
    expect(await world.outcomes(await world.land('a', { LINT: '' }))).toEqual(['rejected: build-failed']);
    await added().resume();
    await waitFor('added/1 to land', async () => (await added().request(1)).status === 'landed');
  }),
);

test(
  'an edit that goes back to an earlier config counts, after a restart and after a reload',
  story({}, async (world) => {
    const edited = { queue: { buildBudget: 7 } };
    await restartWith(world, edited);
    await restartWith(world, {});
    expect(await budgetOf(world)).toBe(4);

    world.options = edited;
    await world.writeConfig();
    await world.cli('reload');
    await restartWith(world, {});
    expect(await budgetOf(world)).toBe(4);
    expect(await activityOf(world)).toHaveLength(4);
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
