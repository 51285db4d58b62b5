import { AccessClient, listQueues, QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { runCli, story, TOKEN, World } from './support';

/** Three queues that take their settings from `defaults`. Two are on the story's repository. */
const threeQueues = (more) => (main) => ({
  ...more,
  defaults: main,
  queues: { main: { target: 'main' }, release: { target: 'release' }, other: { repo: '/srv/other.git' } },
});

const clientOf = (world, queue, token = TOKEN) =>
  new QueueClient({ url: world.api.connection.url, token }, queue);

test(
  'queues share the slots of their machine, and a job that waits for one says so',
  story({ config: threeQueues({ maxJobs: 1 }) }, async (world) => {
    await world.repo.commit('release', { version: '1' });
    await world.repo.commit('fix', { fix: '' }, { from: 'release' });
    const first = await world.land('first');
    await world.ci.pidOf(await world.ci.running(first));
    const second = await world.land('second');
    await world.waitingOn(second, /room on its machine, whose "maxJobs" is 1/);
    const release = clientOf(world, 'release');
    const fix = await release.submit({ changes: ['fix'] });
    await waitFor('the fix to wait too', async () =>
      /maxJobs/.test((await release.request(fix.id)).waitingOn),
    );

    // The other queue gets the slot, though the second change asked before it.
    await world.ci.pass(first);
    await waitFor('the fix to run', async () => (await release.log(1)).text.includes('testing'));
    expect((await world.api.log(2)).text).toBe('');
    world.ci.runFreely();
    expect(await world.outcomes(first, second)).toEqual(['landed', 'landed']);
    await waitFor('the fix to land', async () => (await release.request(fix.id)).status === 'landed');
  }),
);

test(
  'in a clone, a change goes to the queue of the target that it was branched from',
  story({ config: threeQueues() }, async (world) => {
    const { repo } = world;
    const env = { LANDQ_URL: world.api.connection.url, LANDQ_TOKEN: TOKEN };
    const land = (branch, cwd = repo.work) => runCli(['land', branch, '--wait'], env, cwd);
    world.ci.runFreely();
    await repo.commit('early', { early: '' });
    await repo.commit('release', { version: '1' });
    await repo.commit('main', { later: '' });
    await repo.commit('fix', { fix: '' }, { from: 'release' });
    await repo.commit('feature', { feature: '' });
    await repo.git('fetch', 'origin');

    expect((await land('fix')).stdout).toMatch(/^release\/1 landed/m);
    expect((await land('feature')).stdout).toMatch(/^main\/1 landed/m);
    expect((await land('early')).stderr).toMatch(/--queue: main, release\.\n/);
    expect((await land('fix', '/')).stderr).toMatch(/--queue: main, release, other\.\n/);
  }),
);

test(
  'a token for some queues reaches no other, and nothing that concerns them all',
  story({ config: threeQueues() }, async (world) => {
    const make = (...args) => world.cli('token', 'create', ...args);
    expect((await make('typo', '--role', 'read', '--queues', 'mian')).stderr).toMatch(/no queue named mian/);
    const token = (await make('team', '--role', 'admin', '--queues', 'main, release')).stdout.trim();
    const own = clientOf(world, 'main', token);

    expect((await listQueues(own.connection)).map(({ name }) => name)).toEqual(['main', 'release']);
    expect((await own.pause()).paused).toBe(true);
    await expect(clientOf(world, 'other', token).read()).rejects.toThrow('no role in the queue other');
    expect((await world.cli('token', 'list')).stdout).toMatch(/team +admin in main, release/);

    const everywhere = (
      await make('wide', '--role', 'admin', '--queues', 'main,release,other')
    ).stdout.trim();
    const access = new AccessClient(clientOf(world, 'main', everywhere).connection);
    await expect(access.createToken({ name: 'more', role: 'admin' })).rejects.toThrow('concerns every queue');
  }),
);

test(
  "a job keeps its lease while its worker's other work takes every connection",
  story({}, async (world) => {
    const { db } = world.store;
    const request = await world.land('change');
    await world.ci.pidOf(await world.ci.running(request));
    const leaseEnd = async () => (await db.rows('SELECT lease_until AS at FROM jobs WHERE n = 1'))[0].at;
    const firstEnd = await leaseEnd();

    let reads;
    await db.session(async (session) => {
      await session.run('LOCK TABLES requests WRITE');
      reads = Promise.all(Array.from({ length: 20 }, () => world.api.request(request)));
      await waitFor('the first lease to end', () => Date.now() > firstEnd).finally(() =>
        session.run('UNLOCK TABLES'),
      );
    });
    await reads;
    world.ci.runFreely();
    expect(await world.outcomes(request)).toEqual(['landed']);
    expect((await world.api.builds()).items.map(({ status }) => status)).toEqual(['passed']);
  }),
);

test(
  'a job that is lost with its worker says why',
  story({}, async (world) => {
    const request = await world.land('change');
    const build = await world.ci.running(request);
    await world.ci.pidOf(build);
    await world.stop();
    world.ci.runFreely();
    await world.start();
    expect(await world.outcomes(request)).toEqual(['landed']);
    expect(await world.api.build(build.id)).toMatchObject({
      status: 'lost',
      detail: 'its worker was shut down',
    });
  }),
);

test("a request's status reads only the front of a long line, and one further back gets a guess", async () => {
  const world = await World.create({ queue: { buildBudget: 1 } });
  try {
    await world.start();
    await world.ci.running(await world.land('first'));
    await world.stop();
    const { db } = world.store;
    for (const table of ['requests', 'batches']) {
      const [row] = await db.rows('SELECT * FROM ??', [table]);
      const copies = Array.from({ length: 1_999 }, (_, at) => Object.values({ ...row, n: at + 2 }));
      await db.run('INSERT INTO ?? (??) VALUES ?', [table, Object.keys(row), copies]);
    }
    // This row cannot be read, so a status that read the whole line would fail.
    await db.run("UPDATE batches SET scopes = 'no JSON' WHERE n = 1000");
    await db.run('UPDATE queues SET last_request = 2000, in_flight = 2000');
    await world.launch('gateway');

    const [near, far] = [await world.api.request('main/150'), await world.api.request('main/2000')];
    expect(near.waitingOn).toContain('whether main/149 lands');
    expect(far).toMatchObject({ waitingOn: expect.stringMatching(/build/), expectedIsGuess: true });
    expect(Date.parse(far.expectedAt)).toBeGreaterThan(Date.parse(near.expectedAt));
  } finally {
    await world.destroy();
  }
});
