import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SmallDisk, waitFor } from '@landq/testing';
import { story } from './support';

const failsDuringOutage = (more = {}) => ({
  prepare(world) {
    const command = `[ ! -e '${join(world.folder, 'outage')}' ] && ${world.ci.command}`;
    world.options = { queue: { ...more, build: { command } } };
  },
});

test(
  'an outage after a landing holds the line, which goes on by itself and rejects only the broken change',
  story(failsDuringOutage(), async (world) => {
    world.ci.runFreely();
    await world.outcomes(await world.land('first'));
    writeFileSync(join(world.folder, 'outage'), '');
    const ids = [await world.land('a'), await world.land('bad', { BAD: '' }), await world.land('c')];
    for (const id of ids) await world.waitingOn(id, /target, which is red/);

    rmSync(join(world.folder, 'outage'));
    expect(await world.outcomes(...ids)).toEqual(['landed', 'rejected: build-failed', 'landed']);
  }),
);

test(
  'unrelated changes that fail one after the other are built again, even if CI is back before it is checked',
  story({ queue: { scopes: { paths: { a: ['a/**'], b: ['b/**'] } } } }, async (world) => {
    const { ci } = world;
    const [a, b] = [await world.land('a', { 'a/file': '' }), await world.land('b', { 'b/file': '' })];
    await ci.flake(a);
    await ci.flake(b);
    ci.runFreely();
    expect(await world.outcomes(a, b)).toEqual(['landed', 'landed']);
  }),
);

test(
  'after a short outage, the changes that it failed are built again while a later one lands',
  story({}, async (world) => {
    const { ci } = world;
    await ci.pass(await world.land('first'));
    const [a, b] = [await world.land('a'), await world.land('b')];
    await ci.flake(a, { onTopOf: [] });
    await ci.flake(b, { onTopOf: [] });
    await ci.pass(null);
    await Promise.all([a, b].map((id) => ci.running(id, { onTopOf: [] })));
    const c = await world.land('c');
    await ci.pass(c, { onTopOf: [] });
    await world.ended(c);
    ci.runFreely();
    expect(await world.outcomes(a, b)).toEqual(['landed', 'landed']);
  }),
);

test(
  'a pass that began before a failure does not show that CI works, and a later one does',
  story({}, async (world) => {
    const { ci } = world;
    const first = await world.land('first');
    const bad = await world.land('bad', { BAD: '' });
    await ci.fail(bad, { onTopOf: [first] });
    await ci.pass(first);
    await world.waitingOn(bad, /Its build failed; waiting for a build of the bare target/);
    await ci.pass(null);
    await world.waitingOn(bad, /CI has worked since; waiting for build \d+, its second try/);
    await ci.fail(bad, { onTopOf: [] });
    expect(await world.outcomes(first, bad)).toEqual(['landed', 'rejected: build-failed']);
  }),
);

test(
  'silent outside CI holds the line after a landing, and the line goes on when CI is back',
  story({ queue: { build: { external: true, timeout: '3s' } } }, async (world) => {
    const passAll = (id) =>
      waitFor(`${id} to land`, async () => {
        for (const build of (await world.api.builds({ status: 'running' })).items)
          await world.api.report(build.id, { status: 'passed' });
        return (await world.api.request(id)).status === 'landed';
      });
    await passAll(await world.land('first'));

    const a = await world.land('a');
    await world.waitingOn(
      a,
      /CI to give a verdict: build \d+ gave none \(CI reported no result within 3 seconds\)/,
    );
    await passAll(a);
    expect(await world.repo.log()).toEqual(['first', 'a']);
  }),
);

test(
  'a build is made again if a service manager stops the worker and all its children at once',
  story({}, async (world) => {
    const a = await world.land('a');
    const build = await world.ci.running(a);
    await world.ci.pidOf(build);
    await world.processes.get('up').stopWithChildren();

    await world.start();
    world.ci.runFreely();
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await world.api.build(build.id)).toMatchObject({ status: 'lost' });
  }),
);

test(
  'a build that is killed runs again, and one that kills itself every time is rejected',
  story({ queue: { build: { command: '[ ! -e KILL ] || kill -KILL $$' } } }, async (world) => {
    const a = await world.land('a', { KILL: '' });
    expect(await world.outcomes(a)).toEqual(['rejected: build-failed']);
    expect((await world.api.buildsFor(a)).map(({ status }) => status).sort()).toEqual([
      'failed',
      'failed',
      'lost',
      'lost',
    ]);
  }),
);

test(
  'a build that says it could not write runs again, although the disk has room by then',
  story({ queue: { build: { command: '[ ! -e FULL ] || echo x > /dev/full' } } }, async (world) => {
    const a = await world.land('a', { FULL: '' });
    await world.ended(a);
    expect((await world.api.buildsFor(a)).map(({ status }) => status)).toContain('lost');
  }),
);

test('a full disk, during a build or a checkout, holds the line until there is room', async () => {
  const folder = join(process.env.TMPDIR ?? '/tmp', `landq-disk-${process.pid}`);
  const disk = SmallDisk.mount(folder);
  const options = {
    env: { LANDQ_WORK_DIR: folder },
    prepare(world) {
      world.options.queue = { build: { command: `${world.ci.command} && seq 100000 2>/dev/null > output` } };
    },
  };
  const play = story(options, async (world) => {
    const a = await world.land('a');
    const build = await world.ci.running(a);
    disk.fill();
    expect(await world.ci.release(build)).toMatchObject({ status: 'lost', detail: 'the disk is full' });
    disk.fill();
    await world.waitingOn(a, /disk .*is full|no space left/i);

    disk.free();
    world.ci.runFreely();
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await world.api.read()).toMatchObject({ paused: false });
  });
  try {
    if (disk) await play();
  } finally {
    disk?.unmount();
    if (existsSync(folder)) rmSync(folder, { recursive: true });
  }
});
