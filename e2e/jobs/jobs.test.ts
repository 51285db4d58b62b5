import { jobLabel } from '@landq/contracts';
import { waitFor } from '@landq/testing';
import { endOfTry, jobsOf, jobStory, withCommands } from './support';

const [lint, each] = [{}, { each: 'scope' }];
const receiptOf = async (world, id) =>
  (await world.ended(id)).receipt.jobs.map((job) => `${jobLabel(job)} in ${job.build}`).sort();

test(
  'the jobs of a build run side by side, after those that they need, and the receipt names each',
  jobStory(
    { jobs: { lint, test: each, e2e: { scopes: ['web'], shards: 2, needs: ['lint'] } } },
    async (world, jobs) => {
      jobs.hold('lint:*', 'test:web', 'test:api');
      const id = await world.land('ui', { 'ui/button': '' });
      for (const name of ['lint:*', 'test:web', 'test:api']) await jobs.begun(name);
      expect(jobsOf(await world.api.build(1))).toEqual([
        'e2e (shard 1) waiting',
        'e2e (shard 2) waiting',
        'lint running',
        'test (api) running',
        'test (web) running',
      ]);
      expect((await world.api.read()).slotsInUse).toBe(3);

      jobs.release('lint:*', 'test:api');
      await world.waitingOn(
        id,
        /^Waiting for build 1, on top of the target: 4 of 5 jobs have passed; running test \(web\)\.$/,
      );
      jobs.release('test:web');
      expect(await receiptOf(world, id)).toEqual([
        'e2e (shard 1) in 1',
        'e2e (shard 2) in 1',
        'lint in 1',
        'test (api) in 1',
        'test (web) in 1',
      ]);
      expect(jobs.runs.slice(3).sort()).toEqual(['e2e:web:1/2', 'e2e:web:2/2']);

      // A change to another scope runs no `e2e`, and one outside every scope has a job for each.
      await world.ended(await world.land('docs', { 'docs/page': '' }));
      expect(jobs.runs.slice(5).sort()).toEqual(['lint:*', 'test:docs']);
      await world.ended(await world.land('top', { top: '' }));
      expect(
        jobs.runs
          .slice(7)
          .filter((name) => name.startsWith('test'))
          .sort(),
      ).toEqual(['test:api', 'test:docs', 'test:web']);
    },
  ),
);

test(
  'the budget counts jobs',
  jobStory({ jobs: { test: each }, queue: { buildBudget: 2 } }, async (world, jobs) => {
    jobs.hold('test:web', 'test:api', 'test:docs');
    const id = await world.land('top', { top: '' });
    await waitFor('two jobs to begin', () => jobs.runs.length === 2);
    await world.quiet();
    expect((await world.api.build(1)).jobs.map(({ status }) => status).sort()).toEqual([
      'running',
      'running',
      'waiting',
    ]);
    jobs.release('test:web', 'test:api', 'test:docs');
    expect([await world.outcomes(id), jobs.runs.length]).toEqual([['landed'], 3]);
  }),
);

test(
  'a failure ahead restarts only the jobs that read that change, and confirming it costs only the job that failed',
  jobStory({ jobs: { test: each } }, async (world, jobs) => {
    await world.ended(await world.land('first', { top: '' }));
    jobs.hold('test:web', 'test:api', 'test:docs');
    const bad = await world.land('bad', { 'web/a': '', 'docs/BAD-test': '' });
    await jobs.begun('test:docs', 2);
    const good = await world.land('good', { 'web/b': '', 'api/b': '' });
    await jobs.begun('test:api', 2);

    jobs.release('test:docs');
    const { reason } = await world.ended(bad);
    expect(reason.message).toMatch(
      /^The job test \(docs\) failed in build \d+, on the target at \w+ \(exit 1\)\.\n[^]*found BAD-test/,
    );
    const rebuilt = await world.ci.running(good, { onTopOf: [] });
    expect(jobsOf(rebuilt)).toEqual([
      'test (api) running from 3',
      expect.stringMatching(/^test \(web\) (running|queued)$/),
    ]);

    jobs.release('test:web', 'test:api');
    expect(await receiptOf(world, good)).toEqual(['test (api) in 3', `test (web) in ${rebuilt.id}`]);
    // After the first change's: its failure, the bare target and its second try.
    expect([jobs.count('test:api'), jobs.count('test:docs')]).toEqual([2, 4]);
    expect(jobsOf(await world.api.build(reason.build))).toEqual(['test (docs) failed']);
  }),
);

test(
  'a direct push restarts the jobs whose content it changes',
  jobStory({ jobs: { lint, test: each, last: { scopes: ['web'] } } }, async (world, jobs) => {
    jobs.hold('last:web');
    const id = await world.land('ui', { 'ui/button': '' });
    await world.waitingOn(id, /3 of 4 jobs have passed/);
    await world.repo.commit('main', { 'api/pushed': '' });
    jobs.release('last:web');
    expect(await receiptOf(world, id)).toEqual([
      'last in 1',
      'lint in 2',
      'test (api) in 2',
      'test (web) in 1',
    ]);
    expect(jobs.runs.slice(4).sort()).toEqual(['lint:*', 'test:api']);
  }),
);

test(
  'editing one job voids only that job',
  jobStory({ jobs: { lint, test: each, last: {} } }, async (world, jobs) => {
    jobs.hold('last:*');
    const id = await world.land('web', { 'web/page': '' });
    await world.waitingOn(id, /2 of 3 jobs have passed/);
    world.options.queue.build.jobs = withCommands(
      { lint: { env: { STRICT: '1' } }, test: each, last: {} },
      jobs,
    );
    await world.writeConfig();
    expect((await world.cli('reload', '--config', world.configFile, '--yes')).code).toBe(0);

    await jobs.begun('lint:*', 2);
    jobs.release('last:*');
    expect(await receiptOf(world, id)).toEqual(['last in 1', 'lint in 2', 'test (web) in 1']);
    expect(jobs.runs.length).toBe(4);
  }),
);

test(
  "a retry repeats one job, and a build's log has its jobs' logs with the failed one last",
  jobStory({ jobs: { test: { ...each, retries: 1 }, lint } }, async (world, jobs) => {
    jobs.flakeOnce('test:web');
    jobs.hold('test:web');
    const id = await world.land('ui', { 'ui/button': '' });
    await world.waitingOn(id, /2 of 3 jobs have passed/);
    jobs.release('test:web');
    expect(await receiptOf(world, id)).toEqual(['lint in 1', 'test (api) in 1', 'test (web) in 2']);
    expect(jobsOf(await world.api.build(2))).toEqual([
      'lint passed from 1',
      'test (api) passed from 1',
      'test (web) passed',
    ]);
    expect(jobs.runs.length).toBe(4);

    const { text, finished } = await world.api.log(1, 0);
    expect([text.endsWith('==> test (web)\nrunning test:web\nit flaked\n'), finished]).toEqual([true, true]);
    expect(text).toContain('==> lint\nrunning lint:*\n');
    for (const offset of [1, 12, text.length - 3, -12])
      expect((await world.api.log(1, offset)).text).toBe(text.slice(offset));
  }),
);

test(
  'a mended change runs only the jobs whose content is new',
  jobStory({ jobs: { test: each } }, async (world, jobs) => {
    jobs.hold('test:web');
    const bad = await world.land('topic', { 'web/BAD-test': '', 'api/b': '' });
    await world.waitingOn(bad, /1 of 2 jobs have passed/);
    jobs.release('test:web');
    await world.ended(bad);

    const mended = await world.land('mended', { 'web/good': '', 'api/b': '' });
    expect(await receiptOf(world, mended)).toEqual([
      'test (api) in 1',
      expect.stringMatching(/^test \(web\) in [2-9]/),
    ]);
    expect(jobs.count('test:api')).toBe(1);
    expect((await world.ci.builds()).at(-1)).toMatchObject({ detail: null, startedAt: expect.any(String) });
  }),
);

test(
  'a change that no job reads runs them all',
  jobStory({ jobs: { web: { scopes: ['web'] }, api: { scopes: ['api'] } } }, async (world, jobs) => {
    expect(await world.outcomes(await world.land('docs', { 'docs/page': '' }))).toEqual(['landed']);
    expect(jobs.runs.sort()).toEqual(['api:api', 'web:web']);
  }),
);

const manifest = (name) => JSON.stringify({ name });

test(
  'in a workspace, a new package gets a job, a removed one gets none, and a broken new one is rejected',
  jobStory(
    {
      jobs: { test: each },
      queue: { scopes: 'workspaces' },
      files: {
        'package.json': JSON.stringify({ workspaces: ['*'] }),
        'a/package.json': manifest('a'),
        'b/package.json': manifest('b'),
      },
    },
    async (world, jobs) => {
      const swap = await world.land('swap', { 'b/package.json': null, 'c/package.json': manifest('c') });
      expect(await receiptOf(world, swap)).toEqual(['test (a) in 1', 'test (c) in 1']);
      expect(jobs.runs.sort()).toEqual(['test:a', 'test:c']);

      const bad = await world.land('bad', { 'd/package.json': manifest('d'), 'd/BAD-test': '' });
      expect((await world.ended(bad)).reason.message).toMatch(/^The job test \(d\) failed/);
    },
  ),
);

test(
  'a conflict rejects a change whose build has many jobs',
  jobStory({ jobs: { lint, test: each }, queue: { buildBudget: 2 } }, async (world, jobs) => {
    jobs.hold('lint:*');
    const first = await world.land('first', { 'ui/same': 'one' });
    const second = await world.land('second', { 'ui/same': 'two' });
    await jobs.begun('lint:*');
    jobs.release('lint:*');
    expect(await world.outcomes(first, second)).toEqual(['landed', 'rejected: conflict']);
  }),
);

test(
  "a try runs its jobs in spare slots, gives one back to the line, and keeps the others' results",
  jobStory(
    { jobs: { lint, test: { ...each, needs: ['lint'] } }, queue: { buildBudget: 1 } },
    async (world, jobs) => {
      jobs.hold('test:web');
      await world.repo.commit('idea', { 'web/idea': '' });
      await world.api.submitTry(['idea']);
      await jobs.begun('test:web');
      expect(await world.outcomes(await world.land('docs', { 'docs/page': '' }))).toEqual(['landed']);
      jobs.release('test:web');
      expect(await endOfTry(world, 1)).toMatchObject({ status: 'passed' });
      expect([jobs.count('lint:*'), jobs.count('test:web')]).toEqual([2, 2]);

      await world.repo.commit('worse', { 'web/BAD-lint': '' });
      await world.api.submitTry(['worse']);
      expect(await endOfTry(world, 2)).toMatchObject({
        status: 'failed',
        message: expect.stringMatching(/^The job lint failed/),
      });
      expect(jobs.count('test:web')).toBe(2);
    },
  ),
);

test(
  '`verify` takes jobs too',
  jobStory(
    { jobs: { lint }, verify: { smoke: {}, deep: { ...each, needs: ['smoke'] } } },
    async (world, jobs) => {
      const verdictOn = (sha) =>
        waitFor(`a verdict on ${sha}`, async () =>
          (await world.api.call('/verdicts')).items.find((verdict) => verdict.sha === sha),
        );
      expect(await verdictOn(await world.repo.tip())).toMatchObject({ verdict: 'green' });
      expect([jobs.runs[0], ...jobs.runs.slice(1).sort()]).toEqual([
        'smoke:*',
        'deep:api',
        'deep:docs',
        'deep:web',
      ]);

      const { landedSha } = await world.ended(await world.land('slow', { 'web/BAD-deep': '' }));
      const { verdict, validation } = await verdictOn(landedSha);
      expect([verdict, jobsOf(await world.api.call(`/validations/${validation}`))]).toEqual([
        'red',
        ['deep (web) failed', 'smoke passed'],
      ]);
      await waitFor('the culprit to be named', async () => (await verdictOn(landedSha)).culprit);
    },
  ),
);
