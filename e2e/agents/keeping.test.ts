import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { waitFor } from '@landq/testing';
import which from 'which';
import { World } from '../support';
import { Script, TestAgent, withAgents } from './support';

const WORK = 'sh git commit -q --allow-empty -m unsubmitted && echo half > draft && pwd';
const READ_WORK = 'sh git log -1 --format=%s && cat draft && git fsck --no-progress';

/** Starts a worker with all that it stored long expired, and waits for its clean-up to end. */
async function cleanUpMuchLater(world, name, clones) {
  const { db } = world.store;
  for (const table of ['agent_rows', 'agent_events']) await db.run(`UPDATE ${table} SET created_at = 0`);
  for (const clone of clones) utimesSync(clone, 0, 0);
  const worker = await world.launch(name);
  await waitFor('the clean-up', async () => (await db.rows('SELECT seq FROM agent_events')).length === 0);
  await worker.stop();
}

/** Plays a story on an agent that has unsubmitted work, with only the gateway running. */
const withIdleAgent = (play) => async () => {
  const script = new Script();
  const world = await World.create(withAgents(script));
  try {
    await world.writeConfig();
    await Promise.all([world.launch('gateway'), world.launch('agent')]);
    const agent = await TestAgent.create(world);
    const clone = await agent.does(WORK);
    await world.processes.get('agent').stop();
    await play(world, agent, clone);
  } finally {
    await world.destroy();
    await script.remove();
  }
  expect(world.errors).toEqual([]);
};

test(
  "an idle agent's work and conversation outlast keep.logs, as does a clone that a restored backup does not know",
  withIdleAgent(async (world, agent, clone) => {
    const unknown = join(dirname(clone), '2-0123abcd');
    mkdirSync(unknown);
    await cleanUpMuchLater(world, 'agent', [clone, unknown]);

    expect(await agent.texts()).toEqual([WORK, clone]);
    expect(existsSync(unknown)).toBe(true);
    await world.launch('agent');
    expect(await agent.does(READ_WORK)).toBe('unsubmitted\nhalf');
  }),
);

test(
  "a clone on another replica's disk lasts until its agent is deleted, and each removal is logged",
  withIdleAgent(async (world, agent, left) => {
    await world.launch('agent.2');
    const present = await agent.does('sh pwd');
    expect(world.log).toContain("an agent's earlier clone is not on this disk");
    await cleanUpMuchLater(world, 'agent', [left]);
    expect(readdirSync(left)).toContain('draft');

    await agent.call('agent.delete');
    await waitFor('its transcript to go', () =>
      world.log.includes("a deleted agent's transcript was removed"),
    );
    await world.launch('agent');
    for (const clone of [present, left]) {
      await waitFor('a log line', () =>
        world.log.includes(`"${clone}","msg":"a deleted agent's clone was removed"`),
      );
      expect(existsSync(clone)).toBe(false);
    }
  }),
);

const tmpfiles = which.sync('systemd-tmpfiles', { nothrow: true });

(tmpfiles ? test : test.skip)(
  'systemd-tmpfiles does not age a clone out while landq is stopped',
  withIdleAgent(async (world, agent, clone) => {
    const folder = dirname(clone);
    writeFileSync(join(folder, 'unprotected'), '');
    const rule = join(world.folder, 'tmpfiles.conf');
    writeFileSync(rule, `e ${folder} - - - 1ms\n`);
    await waitFor('an ordinary file to be aged out', () => {
      execFileSync(tmpfiles, ['--clean', rule]);
      return !existsSync(join(folder, 'unprotected'));
    });

    await world.launch('agent');
    expect(await agent.does(READ_WORK)).toBe('unsubmitted\nhalf');
  }),
);
