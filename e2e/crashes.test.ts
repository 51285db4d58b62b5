import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { isRunning, runCli, story } from './support';

const gone = (pid) => waitFor(`process ${pid} to end`, async () => !(await isRunning(pid)));

function scopesFromFile(world) {
  world.options.queue = { scopes: { command: `cat '${join(world.folder, 'scopes')}'` } };
}

test(
  'killed in mid-build, and again just after the push, A lands exactly once',
  story({}, async (world) => {
    const a = await world.land('a');
    const first = await world.ci.running(a);
    const pid = await world.ci.pidOf(first);
    await world.stop('SIGKILL');
    await gone(pid);

    await world.start();
    expect(await world.ci.ended(first.id)).toMatchObject({ status: 'lost' });
    world.pushes.hold('after');
    await world.ci.pass(a);
    await world.pushes.held('after');
    await world.stop('SIGKILL');
    world.pushes.allow();

    await world.start();
    expect(await world.ended(a)).toMatchObject({ status: 'landed', landedSha: await world.repo.tip() });
    expect(await world.repo.log()).toEqual(['a']);
  }),
);

test(
  'SIGTERM lets a push finish, hands builds back with no blame, and exits 0',
  story({}, async (world) => {
    const [a, b] = [await world.land('a'), await world.land('b')];
    const pid = await world.ci.pidOf(await world.ci.running(b));
    world.pushes.hold();
    await world.ci.pass(a);
    await world.pushes.held();

    const stopped = world.processes.get('up')?.stop();
    await waitFor('it to drain', () => world.log.includes('draining'));
    world.pushes.allow();
    expect(await stopped).toBe(0);
    expect([await world.repo.log(), await isRunning(pid)]).toEqual([['a'], false]);

    world.ci.runFreely();
    await world.start();
    expect(await world.outcomes(a, b)).toEqual(['landed', 'landed']);
  }),
);

test(
  'on private servers, `up` refuses a second `up`, and picks everything up after a kill -9',
  story({ env: { LANDQ_MYSQL_URL: '', LANDQ_REDIS_URL: '' } }, async (world) => {
    await world.api.pause('release freeze');
    const a = await world.land('a');
    await world.ci.pass(a);

    const second = await runCli(['up'], world.envFor('up'));
    expect(second).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(String(world.processes.get('up')?.pid)),
    });

    await world.stop('SIGKILL');
    await world.start();
    await world.waitingOn(a, /resumed, which was paused for: release freeze/);
    expect(await world.repo.log()).toEqual([]);
    await world.cli('resume');
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

test(
  'the store fails for a while, and nothing more is submitted: the fault shows, and all land',
  story({}, async (world) => {
    const { db } = world.store;
    await db.run(
      "CREATE TRIGGER outage BEFORE INSERT ON builds FOR EACH ROW SIGNAL SQLSTATE 'HY000' SET MESSAGE_TEXT = 'the disk is away'",
    );
    world.ci.runFreely();
    const ids = [await world.land('a'), await world.land('b'), await world.land('c')];
    await world.waitingOn(ids[0], /fault to pass: MySQL is not available: the disk is away/);
    await waitFor('more attempts than a lasting fault gets', async () =>
      (await world.messages()).some(({ attempts }) => attempts > 3),
    );

    await db.run('DROP TRIGGER outage');
    expect(await world.outcomes(...ids)).toEqual(['landed', 'landed', 'landed']);
  }),
);

test(
  'the scope analysis fails for a while, and nothing more is submitted: the fault shows, and all land',
  story({ prepare: scopesFromFile }, async (world) => {
    const file = join(world.folder, 'scopes');
    const ids = [await world.land('a'), await world.land('b'), await world.land('c')];
    const { scopeNote } = await world.until(ids[2], 'to be scoped', ({ scopes }) => scopes);
    expect(scopeNote).toMatch(/It affects every scope: .*No such file/);

    writeFileSync(`${file}.new`, 'web\n');
    renameSync(`${file}.new`, file);
    world.ci.runFreely();
    expect(await world.outcomes(...ids)).toEqual(['landed', 'landed', 'landed']);
  }),
);

test(
  'while speculate is down, a request blames neither the build slots nor another push',
  story({ separate: true }, async (world) => {
    await world.processes.get('speculate')?.stop();
    const a = await world.land('a');
    await world.waitingOn(a, /its build to be planned/);

    const speculate = await world.launch('speculate');
    await world.ci.running(a);
    await speculate.stop();
    await world.ci.pass(a);
    await world.waitingOn(a, /its push to the target/);

    await world.launch('speculate');
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);
