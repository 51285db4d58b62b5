import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { story } from '../support';
import { GitHubStage } from './github/stage';
import { CHECK, playsOn } from './scene';

// It holds the push of each candidate branch until a file gives the hook's exit code, and lets deletions through.
const hook = (folder) => `
read old new ref
case $ref in refs/heads/landq/*) build="${folder}/$(basename "$ref")" ;; *) exit 0 ;; esac
case $new in 000000000000*) : > "$build.deleted"; exit 0 ;; esac
: > "$build.held"
until [ -s "$build.answer" ] || [ ! -d "${folder}" ]; do sleep 0.05; done
exit $(cat "$build.answer")
`;

/** Submits a change, and cancels it while the remote holds the push of its candidate. */
async function cancelDuringPush(world, branch) {
  const folder = join(world.folder, `pushes-${branch}`);
  mkdirSync(folder);
  await world.repo.setHook('pre-receive', hook(folder));

  const id = await world.land(branch);
  const build = await waitFor('a build', async () => (await world.api.buildsFor(id)).find(({ ref }) => ref));
  const file = (suffix) => join(folder, `${build.id}.${suffix}`);
  await waitFor('its push to be held', () => existsSync(file('held')));
  expect(build).toMatchObject({ status: 'queued', ref: `refs/heads/landq/main/${build.id}` });

  await world.api.cancel(id);
  expect(await world.outcomes(id)).toEqual(['cancelled']);
  return {
    ...build,
    answer: (code) => writeFileSync(file('answer'), String(code)),
    deleted: () => waitFor('its branch to be deleted', () => existsSync(file('deleted'))),
    is: (status) =>
      waitFor(`it to be ${status}`, async () => (await world.api.build(build.id)).status === status),
  };
}

const branches = (world) => world.repo.onRemote('for-each-ref', '--format=%(refname)', 'refs/heads/landq');

test(
  'a build that is cancelled during its push keeps its slot only if its branch reaches outside CI',
  story({ queue: { pollInterval: '200ms', build: { external: true } } }, async (world) => {
    const { api } = world;
    const arrives = await cancelDuringPush(world, 'a');
    await arrives.is('stopping');
    arrives.answer(0);
    await world.quiet();
    expect(await branches(world)).toBe(arrives.ref);
    expect(await api.build(arrives.id)).toMatchObject({ status: 'stopping', startedAt: null });
    expect((await api.read()).slotsInUse).toBe(1);
    expect(await api.report(arrives.id, { status: 'passed' })).toMatchObject({ status: 'cancelled' });
    await waitFor('its branch to be removed', async () => (await branches(world)) === '');

    const refused = await cancelDuringPush(world, 'b');
    await refused.is('stopping');
    refused.answer(1);
    expect(await world.ci.ended(refused.id)).toMatchObject({ status: 'cancelled', startedAt: null });
    expect(await branches(world)).toBe('');
    expect(await world.repo.log()).toEqual([]);
  }),
);

test(
  'a branch that reaches the forge after its cancelled build was cleaned up is removed too',
  playsOn(GitHubStage.create)({ queue: { build: { checks: [CHECK] } } }, async ({ world }) => {
    const build = await cancelDuringPush(world, 'a');
    await build.is('cancelled');
    await build.deleted();
    expect((await world.api.read()).slotsInUse).toBe(0);

    const arrivals = join(world.folder, 'arrivals');
    await world.repo.setHook('post-receive', `cat >> '${arrivals}'`);
    build.answer(0);
    await waitFor('the branch to arrive', () => readFileSync(arrivals, 'utf8').includes(build.headSha));
    await waitFor('it to be removed', async () => (await branches(world)) === '');
    expect(await world.api.build(build.id)).toMatchObject({ status: 'cancelled', startedAt: null });
    expect(await world.repo.log()).toEqual([]);
  }),
);
