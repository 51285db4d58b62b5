import { story } from '../support';
import { endOfTry, jobStory, tryOut } from './support';

const JOBS = { lint: {}, test: { each: 'scope' } };
const BOTH = { 'web/new': '', 'api/new': '' };

const ranIn = ({ receipt }) =>
  Object.fromEntries(receipt.jobs.map(({ name, scope, build }) => [`${name}:${scope ?? '*'}`, build]));

/** Moves the ends of all jobs and tries back in time. */
async function age({ store: { db } }, hours) {
  for (const table of ['jobs', 'tries'])
    await db.run(`UPDATE ${table} SET ended_at = ended_at - ?`, [hours * 3_600_000]);
}

test(
  "a change lands on its try's jobs, and runs only those whose content has changed since",
  jobStory({ jobs: JOBS }, async (world, jobs) => {
    const first = await tryOut(world, 'first', { 'docs/new': '' });
    const second = await tryOut(world, 'second', BOTH);
    const landed = await world.ended(await world.submit('first'));
    expect(ranIn(landed)).toEqual({ 'lint:*': first.build, 'test:docs': first.build });
    expect((await world.api.buildsFor(landed.id)).map(({ id }) => id)).toEqual([first.build]);

    await world.repo.commit('main', { 'api/direct': '' });
    const later = await world.ended(await world.submit('second'));
    expect(ranIn(later)['test:web']).toBe(second.build);
    expect(['lint:*', 'test:docs', 'test:web', 'test:api'].map(jobs.count)).toEqual([3, 1, 1, 2]);
    expect((await world.api.stats()).total.savedCiSec).toBeGreaterThan(0);
  }),
);

test(
  'a running try gives its jobs to the line, and still gets its own result, through a retry too',
  jobStory({ jobs: JOBS, queue: { build: { retries: 1 } } }, async (world, jobs) => {
    jobs.hold('test:web');
    jobs.flakeOnce('test:web');
    await world.repo.commit('idea', BOTH);
    const { id } = await world.api.submitTry(['idea']);
    await jobs.begun('test:web');
    const request = await world.submit('idea');
    await world.waitingOn(request, /2 of 3 jobs have passed; running test \(web\)/);
    jobs.release('test:web');

    expect(await world.outcomes(request)).toEqual(['landed']);
    expect(await endOfTry(world, id)).toMatchObject({ status: 'passed' });
    expect(['lint:*', 'test:web', 'test:api'].map(jobs.count)).toEqual([1, 2, 1]);
  }),
);

test(
  'a failed try rejects nothing, and a broken change still has to fail twice',
  jobStory({ jobs: JOBS }, async (world, jobs) => {
    jobs.flakeOnce('lint:*');
    expect(await tryOut(world, 'good', { 'docs/new': '' })).toMatchObject({ status: 'failed' });
    expect(await world.outcomes(await world.submit('good'))).toEqual(['landed']);

    expect(await tryOut(world, 'bad', { 'web/BAD-test': '' })).toMatchObject({ status: 'failed' });
    const bad = await world.submit('bad');
    expect(await world.outcomes(bad)).toEqual(['rejected: build-failed']);
    const failed = (await world.api.buildsFor(bad)).filter(
      (build) => build.status === 'failed' && !build.try,
    );
    expect(failed).toHaveLength(2);
  }),
);

test(
  'a pass counts for a day, whether it came from a try, another change or the line',
  jobStory({ jobs: { test: JOBS.test } }, async (world, jobs) => {
    await tryOut(world, 'recent', { 'docs/new': '' });
    await tryOut(world, 'old', { 'web/new': '' });
    await age(world, 23);
    expect(await world.outcomes(await world.submit('recent'))).toEqual(['landed']);
    await age(world, 2);
    expect(await world.outcomes(await world.submit('old'))).toEqual(['landed']);
    expect(['test:docs', 'test:web'].map(jobs.count)).toEqual([1, 2]);

    await world.api.pause();
    const held = await world.land('held', { 'api/new': '' });
    await world.waitingOn(held, /resumed/);
    await world.quiet();
    await world.ci.ended((await world.api.buildsFor(held))[0].id);
    await age(world, 25);
    await world.api.resume();
    expect(await world.outcomes(held)).toEqual(['landed']);
    expect(jobs.count('test:api')).toBe(2);
  }),
);

test(
  'the gate judges a reused pass by the run behind it',
  jobStory({ jobs: { test: JOBS.test } }, async (world, jobs) => {
    const tried = await tryOut(world, 'tried', { 'web/new': '' });
    await world.api.pause();
    const request = await world.land('same-content', { 'web/new': '' });
    await world.waitingOn(request, /resumed/);
    await world.quiet();
    const build = await world.ci.ended((await world.api.buildsFor(request))[0].id);
    expect(build.jobs).toMatchObject([{ status: 'passed', reusedFrom: tried.build }]);

    // The run now claims another tree than the one that would land.
    await world.store.db.run('UPDATE builds SET tree = ? WHERE n = ?', ['0'.repeat(40), tried.build]);
    await world.api.resume();
    const { status, history } = await world.ended(request);
    expect(status).toBe('landed');
    expect(history.map(({ note }) => note).join()).toMatch(/handed back: no passed build ran test \(web\)/);
    expect(jobs.count('test:web')).toBe(2);
  }),
);

test(
  'a build of one command lands on its try too',
  story({}, async (world) => {
    world.ci.runFreely();
    const { build } = await tryOut(world, 'idea', { idea: '' });
    expect((await world.ended(await world.submit('idea'))).receipt.builds).toEqual([build]);
    expect(await world.ci.builds()).toHaveLength(1);
  }),
);
