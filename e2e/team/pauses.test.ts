import { AccessClient, QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { runCli, story } from '../support';

async function adminNamed(world, name) {
  const { token } = await new AccessClient(world.api.connection).createToken({ name, role: 'admin' });
  const { url } = world.api.connection;
  const cli = (...args) => runCli(args, { LANDQ_URL: url, LANDQ_TOKEN: token });
  return { api: new QueueClient({ url, token }, 'main'), cli };
}

test(
  "a deploy job's resume leaves an admin's pause in force, and says whose it is",
  story({}, async (world) => {
    const [alice, deploy] = [await adminNamed(world, 'alice'), await adminNamed(world, 'deploy')];
    await alice.api.pause('an incident');
    const a = await world.land('a');
    await world.ci.pass(a);
    expect((await deploy.api.pause('deploying')).pauses).toMatchObject([
      { kind: 'pause', owner: 'alice', reason: 'an incident' },
      { kind: 'pause', owner: 'deploy', reason: 'deploying' },
    ]);
    await world.waitingOn(a, /paused for: an incident \(by alice\); and for: deploying \(by deploy\)/);

    expect(await deploy.cli('resume')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^main is still paused.*alice +an incident +landq resume --owner alice/s),
    });
    await world.quiet();
    expect(await world.api.read()).toMatchObject({ paused: true, pausedBy: 'alice' });
    expect((await world.api.request(a)).status).toBe('speculating');

    expect((await deploy.cli('resume', '--owner', 'alcie')).stderr).toMatch(
      'No person or token named alcie has paused main. It is paused by alice.',
    );
    expect((await deploy.cli('resume', '--owner', 'alice')).stdout).toBe('main is running.\n');
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect((await world.api.activity()).items.slice(0, 2).map(({ summary }) => summary)).toEqual([
      'resumed the queue, which alice had paused',
      'lifted the pause by deploy, which left the queue paused by alice',
    ]);
  }),
);

test(
  "a dead letter does not replace a person's pause, and anyone's resume lifts only the dead letter's",
  story({ expectErrors: true }, async (world) => {
    const { db } = world.store;
    const alice = await adminNamed(world, 'alice');
    await alice.api.pause('dead letter practice');
    await db.run("CREATE TRIGGER broken BEFORE INSERT ON builds FOR EACH ROW SIGNAL SQLSTATE '45000'");
    const a = await world.land('a');
    await waitFor('the dead letter', async () => (await world.api.read()).pauses.length === 2);
    await db.run('DROP TRIGGER broken');

    expect((await world.api.resume()).pauses).toMatchObject([{ kind: 'pause', owner: 'alice' }]);
    // Her reason reads like a dead letter's, but the request waits for its build as under any pause.
    await world.waitingOn(a, /^Waiting for build/);
    await alice.api.resume();
    world.ci.runFreely();
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);
