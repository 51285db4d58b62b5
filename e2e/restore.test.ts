import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readRemote, recordTipIfMoved } from '@landq/queue';
import { getQueue } from '@landq/storage';
import { waitFor } from '@landq/testing';
import { openQueueContext, readConfigFile } from '@landq/worker';
import { backUp, story } from './support';

test(
  'after a restore with the workers running, a request that gets an old number lands its own change',
  story({}, async (world) => {
    const restore = await backUp(world.store.db);
    const x = await world.land('x');
    const build = await world.ci.running(x);
    await world.api.cancel(x);
    await world.ci.ended(build.id);
    await world.quiet();
    await restore();

    world.ci.runFreely();
    const y = await world.land('y');
    expect([y, await world.outcomes(y)]).toEqual([x, ['landed']]);
    expect(await world.repo.files()).toEqual(['README', 'y.txt']);
  }),
);

test(
  'a build that outlives a restore gives its pass to no build that has its number afterwards',
  story({}, async (world) => {
    const restore = await backUp(world.store.db);
    await world.ci.pidOf(await world.ci.running(await world.land('good')));
    await world.repo.commit('bad', { BAD: '' });
    await world.quiet();
    await restore();

    const bad = await world.submit('bad');
    await world.ci.running(bad);
    world.ci.runFreely();
    expect(await world.outcomes(bad)).toEqual(['rejected: build-failed']);
  }),
);

/** It fails if another copy is running. Its first run on the file SLOW lasts until SIGKILL. */
const aloneIn = (folder) =>
  `trap '' TERM; exec 9> '${folder}/alone'; flock -n 9 || { touch '${folder}/overlapped'; exit 1; }; ` +
  `if [ -e SLOW ] && [ ! -e '${folder}/began' ]; then touch '${folder}/began'; sleep 600; fi`;

test(
  'a build that a restore erased keeps its slot until it has stopped',
  story(
    {
      prepare(world) {
        world.options.queue = { buildBudget: 1, build: { command: aloneIn(world.folder) } };
      },
    },
    async (world) => {
      await world.repo.commit('next', { 'next.txt': '' });
      const restore = await backUp(world.store.db);
      await world.land('slow', { SLOW: '' });
      await waitFor('the slow build to begin', () => existsSync(join(world.folder, 'began')));
      await world.quiet();
      await restore();

      expect(await world.outcomes(await world.submit('next'))).toEqual(['landed']);
      expect(existsSync(join(world.folder, 'overlapped'))).toBe(false);
    },
  ),
);

test(
  'a validation that a restore erased keeps its slot until it has stopped',
  story(
    {
      prepare(world) {
        world.options.queue = { verify: { command: aloneIn(world.folder), pollInterval: '1s' } };
      },
    },
    async (world) => {
      const isGreen = async (sha) => (await world.api.call('/verify')).green === sha;
      await waitFor('the first commit to be green', async () => isGreen(await world.repo.tip()));
      await world.quiet();
      const restore = await backUp(world.store.db);
      const slow = await world.repo.commit('main', { SLOW: '' });
      await waitFor('the slow validation to begin', () => existsSync(join(world.folder, 'began')));
      await world.quiet();
      await restore();

      const overlapped = () => existsSync(join(world.folder, 'overlapped'));
      await waitFor('another validation', async () => overlapped() || isGreen(slow));
      expect(overlapped()).toBe(false);
    },
  ),
);

test(
  'outside CI that still tests a branch from before a restore cannot pass the build that gets its number',
  story({ queue: { build: { external: true } } }, async (world) => {
    const restore = await backUp(world.store.db);
    const old = await world.ci.running(await world.land('good'));
    await world.quiet();
    await restore();

    const other = await world.land('other');
    const build = await world.ci.running(other);
    expect(await world.api.report(old.id, { status: 'passed' })).toMatchObject({ status: 'lost' });
    await world.api.report(build.id, { status: 'passed' });
    expect(await world.outcomes(other)).toEqual(['landed']);
  }),
);

test.each(['squash', 'rebase', 'merge'])(
  'what landed by %s after the backup is already-landed, though it was deleted, edited over or reverted',
  (strategy) =>
    story({ queue: { strategy } }, async (world) => {
      const { repo } = world;
      const ids = [await world.land('deleted'), await world.land('edited'), await world.land('reverted')];
      await world.ci.running(ids[2]);
      const restore = await backUp(world.store.db);
      world.ci.runFreely();
      const landedShas = [];
      for (const id of ids) landedShas.push((await world.ended(id)).landedSha);
      await world.stop();

      await repo.onRemote('update-ref', '-d', 'refs/heads/deleted');
      await repo.onRemote('gc', '--quiet', '--prune=now');
      const tip = await repo.commit('main', { 'edited.txt': 'other', 'reverted.txt': null });
      await rm(join(world.folder, 'data/up/clones'), { recursive: true });
      await restore();
      await world.start();

      for (const [at, id] of ids.entries()) {
        expect(await world.ended(id)).toMatchObject({
          reason: { kind: 'already-landed' },
          landedSha: landedShas[at],
        });
      }
      expect(await repo.tip()).toBe(tip);
    })(),
);

test(
  'a restore that comes while a worker examines the target still finds what landed after the backup',
  story({}, async (world) => {
    const { db } = world.store;
    const ids = [await world.land('first'), await world.land('second')];
    await world.ci.running(ids[1]);
    const restore = await backUp(db);
    const before = await getQueue(db, 'main');
    world.ci.runFreely();
    const landedShas = [];
    for (const id of ids) landedShas.push((await world.ended(id)).landedSha);
    await world.stop();

    // This plays a worker that read the queue before the landings, and takes its lock just after the restore.
    const { config } = readConfigFile(world.configFile);
    const dir = join(world.folder, 'late-worker');
    const host = { db, cacheDir: dir, workspaces: { area: { dir } } };
    const queueContext = openQueueContext('main', config.queues.main, host);
    jest.spyOn(db, 'transaction').mockImplementationOnce(async (work) => {
      await restore();
      return db.transaction(work);
    });
    await recordTipIfMoved(queueContext, before, await readRemote(queueContext));
    await world.start();

    for (const [at, id] of ids.entries()) {
      expect(await world.ended(id)).toMatchObject({
        reason: { kind: 'already-landed' },
        landedSha: landedShas[at],
      });
    }
  }),
);
