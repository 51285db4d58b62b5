import { jobLabel } from '@landq/contracts';
import { waitFor } from '@landq/testing';
import { jobStory } from './support';

const [lint, each] = [{}, { each: 'scope' }];
const queue = { ignore: ['notes/**'] };
const receiptOf = async (world, id) =>
  (await world.ended(id)).receipt.jobs.map((job) => `${jobLabel(job)} in ${job.build}`).sort();

async function reload(world, changes) {
  Object.assign(world.options.queue, changes);
  await world.writeConfig();
  expect((await world.cli('reload', '--config', world.configFile, '--yes')).code).toBe(0);
}

test(
  'ignored files are tested by the jobs on the whole tree alone',
  jobStory({ queue, jobs: { lint, test: each }, verify: { slow: {}, part: each } }, async (world, jobs) => {
    const web = await world.land('web', { 'web/page': '', 'notes/web': '' });
    expect(await receiptOf(world, web)).toEqual(['lint in 1', 'test (web) in 1']);
    const note = await world.land('note', { 'notes/one': '' });
    expect(await receiptOf(world, note)).toEqual(['lint in 2']);
    const { scopes, landedSha } = await world.ended(note);
    expect(scopes).toEqual([]);
    await waitFor('the note to be green', async () => (await world.cli('green')).stdout.includes(landedSha));

    const bad = await world.land('bad', { 'notes/BAD-lint': '' });
    expect(await world.outcomes(bad)).toEqual(['rejected: build-failed']);
    expect((await world.cli('try', 'bad', '--wait')).code).toBe(1);
    expect(jobs.runs.filter((name) => name.startsWith('test'))).toEqual(['test:web']);
  }),
);

test(
  'with no job on the whole tree, ignored files alone run every job',
  jobStory({ queue, jobs: { test: each } }, async (world) => {
    const id = await world.land('note', { 'notes/one': '' });
    expect(await receiptOf(world, id)).toEqual(['test (api) in 1', 'test (docs) in 1', 'test (web) in 1']);
  }),
);

test.each([{ paths: { web: ['web/**'] } }, 'all'])(
  'a direct push of ignored files restarts only the jobs on the whole tree, with the scopes %j',
  (scopes) =>
    jobStory({ queue: { ...queue, scopes }, jobs: { lint, test: each } }, async (world, jobs) => {
      const name = scopes === 'all' ? 'test:*' : 'test:web';
      jobs.hold(name);
      const id = await world.land('web', { 'web/page': '' });
      await world.waitingOn(id, /1 of 2 jobs (has|have) passed/);
      await world.repo.commit('main', { 'notes/pushed': '' });
      jobs.release(name);
      expect(await world.outcomes(id)).toEqual(['landed']);
      expect([jobs.count('lint:*'), jobs.count(name)]).toEqual([2, 1]);
    })(),
);

test(
  'the gate demands every job once a change in flight is no longer ignored',
  jobStory({ queue, jobs: { lint, test: each } }, async (world, jobs) => {
    jobs.hold('lint:*');
    const id = await world.land('note', { 'notes/one': '' });
    await jobs.begun('lint:*');
    await reload(world, { ignore: undefined });
    await jobs.begun('lint:*', 2);
    jobs.release('lint:*');
    expect((await receiptOf(world, id)).join()).toMatch(/^lint in \d,test /);
  }),
);

test(
  'under a plain command, ignored files alone affect every scope, also in a change that is in flight',
  jobStory({ queue, jobs: { lint } }, async (world, jobs) => {
    jobs.hold('lint:*');
    const early = await world.land('early', { 'notes/early': '' });
    await jobs.begun('lint:*');
    await reload(world, { build: { command: `LANDQ_JOB=plain ${jobs.command}` } });
    expect(await world.outcomes(early)).toEqual(['landed']);
    expect(jobs.count('plain:*')).toBe(1);

    const late = await world.ended(await world.land('late', { 'notes/late': '' }));
    expect(late).toMatchObject({ status: 'landed', scopes: ['*'] });
    await world.ended(await world.land('web', { 'web/page': '', 'notes/web': '' }));
    expect(jobs.runs.slice(-2)).toEqual(['plain:*', 'plain:web']);
  }),
);

test(
  'doctor names the files that make commits affect every scope',
  jobStory({ queue, jobs: { lint } }, async (world) => {
    for (const path of ['ci/a.yml', 'ci/b.yml', 'notes/one', 'web/page'])
      await world.repo.commit('main', { [path]: '' });
    const { stdout } = await world.cli('doctor', '--config', world.configFile);
    expect(stdout).toContain('2 of the last 4 commits (50%) affect every scope, through ci/*.yml (2).');
  }),
);
