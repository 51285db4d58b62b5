import { appendFileSync, readFileSync } from 'node:fs';
import { AccessClient, reloadConfig } from '@landq/client';
import { runCli, story } from '../support';

async function edit(world, queue) {
  world.options = { ...world.options, queue };
  await world.writeConfig();
}

test(
  'a new budget reaches every worker and restarts no build, and a bad file changes nothing',
  story({ separate: true, queue: { buildBudget: 1 } }, async (world) => {
    const { api, ci } = world;
    const [a, b] = [await world.land('a'), await world.land('b')];
    const first = await ci.running(a);

    appendFileSync(world.configFile, '    buildBudgt: 3\n');
    expect(await world.cli('reload')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/landq.yaml:\d+: .*did you mean "buildBudget"/),
    });
    await edit(world, { buildBudget: 3, webhooks: [{ urlEnv: 'NEVER_SET', format: 'slack' }] });
    expect((await world.cli('reload')).stderr).toMatch(/NEVER_SET, which landq was not started with/);
    await edit(world, { buildBudget: 3 });
    expect((await world.cli('reload', '--dry-run')).stdout).toBe(
      'It changes queues.main.buildBudget (1 → 3).\nIt voids no build and no request.\n',
    );
    expect((await api.read()).buildBudget).toBe(1);

    expect((await world.cli('reload', '--reason', 'more CI')).stdout).toMatch(
      /Version \d+ of the config is in force/,
    );
    expect((await api.read()).buildBudget).toBe(3);
    await ci.pass(b, { onTopOf: [a] });
    expect(await ci.release(first)).toMatchObject({ status: 'passed' });
    expect(await world.outcomes(a, b)).toEqual(['landed', 'landed']);
    expect(await ci.builds()).toHaveLength(2);
    expect((await api.activity()).items).toMatchObject([
      { kind: 'reload', actor: 'admin', reason: 'more CI' },
    ]);
    expect((await world.cli('reload')).stdout).toMatch(/Nothing differs from version \d+/);
  }),
);

test(
  'it says beforehand what a change voids, and only the own token may send a config',
  story({}, async (world) => {
    const { connection } = world.api;
    const a = await world.land('a');
    await world.ci.running(a);
    await edit(world, { target: 'release' });
    const { voids, digest } = await reloadConfig(connection, { dryRun: true });
    expect(voids).toEqual(['main moves to the target release, which rejects its 1 request in flight.']);

    await edit(world, { build: { command: 'true' } });
    await expect(reloadConfig(connection, { digest })).rejects.toThrow('has changed since it was checked');
    const { token } = await new AccessClient(connection).createToken({ name: 'ops', role: 'admin' });
    await expect(
      reloadConfig({ ...connection, token }, { text: readFileSync(world.configFile, 'utf8') }),
    ).rejects.toMatchObject({ status: 403 });

    expect((await world.cli('reload', '--config', world.configFile)).stdout).toMatch(
      /voids 1 running build and 0 results.*\nVersion \d+/,
    );
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

test('the command gives its version, and completes commands and flags', async () => {
  expect((await runCli(['--version'])).stdout).toBe(
    `${JSON.parse(readFileSync('package.json', 'utf8')).version}\n`,
  );
  expect((await runCli(['completion', 'bash'])).stdout).toMatch(/complete .*landq/);
  expect((await runCli(['complete', '--', 'unfr'])).stdout).toMatch(/^unfreeze\t/);
  expect((await runCli(['complete', '--', 'freeze', '--allow'])).stdout).toMatch(/^--allow-priority\t/);
});
