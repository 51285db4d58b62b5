import { waitFor } from '@landq/testing';
import { isRunning, story } from './support';

test(
  "a build runs in a clean checkout of its candidate, and is told of it but of none of landq's secrets",
  story(
    {
      queue: {
        buildBudget: 1,
        build: {
          command:
            'env | grep ^LANDQ_ | sort; git rev-parse HEAD; git status --short; touch litter; echo x > README',
        },
      },
    },
    async (world) => {
      await world.ended(await world.land('a'));
      const base = await world.repo.tip();
      const { landedSha } = await world.ended(await world.land('b'));

      expect((await world.cli('logs', '2')).stdout.trimEnd().split('\n')).toEqual([
        `LANDQ_BASE_SHA=${base}`,
        'LANDQ_BUILD=2',
        `LANDQ_HEAD_SHA=${landedSha}`,
        'LANDQ_JOB=build',
        expect.stringMatching(/^LANDQ_QUARANTINED_TESTS=/),
        'LANDQ_QUEUE=main',
        'LANDQ_SCOPES=*',
        landedSha,
      ]);
    },
  ),
);

test(
  'a build that runs too long is stopped, and its change is rejected',
  story(
    {
      queue: {
        build: { command: 'if [ -e SLOW ]; then echo $$@$TMPDIR; exec sleep 600; fi', timeout: '2s' },
      },
    },
    async (world) => {
      const { reason } = await world.ended(await world.land('slow', { SLOW: '' }));

      expect(reason).toMatchObject({
        kind: 'build-timeout',
        message: expect.stringMatching(/after 2 seconds/),
      });
      expect(await isRunning(reason?.message.split('\n')[1])).toBe(false);
    },
  ),
);

test(
  'the budget is a hard cap, and a cancelled build holds its slot until it has stopped',
  story({ queue: { buildBudget: 1, build: { sandbox: 'off' } } }, async (world) => {
    const [a, b] = [await world.land('a'), await world.land('b')];
    const build = await world.ci.running(a);
    await world.waitingOn(b, /the queue's only build slot/);
    const pid = await world.ci.pidOf(build);
    expect(await isRunning(pid)).toBe(true);
    // A stopped process cannot act on SIGTERM, so it lives until the grace period ends.
    process.kill(parseInt(pid), 'SIGSTOP');
    await world.api.cancel(a);

    await world.ci.running(b);
    expect(await isRunning(pid)).toBe(false);
    const [first, second] = await world.ci.builds();
    expect(second.createdAt >= first.endedAt).toBe(true);
    await world.ci.pass(b);
  }),
);

test(
  'with retries, a failure counts only when its reruns fail too',
  story({ queue: { build: { retries: 1 } } }, async (world) => {
    const flaky = await world.land('flaky');
    await world.ci.flake(flaky);
    await world.ci.pass(flaky);
    expect(await world.outcomes(flaky)).toEqual(['landed']);

    world.ci.runFreely();
    const broken = await world.land('broken', { BAD: '' });
    expect(await world.outcomes(broken)).toEqual(['rejected: build-failed']);
    expect((await world.api.buildsFor(broken)).map(({ status, rerun }) => [status, rerun])).toEqual([
      ['failed', 1],
      ['failed', 0],
      ['failed', 1],
      ['failed', 0],
    ]);
  }),
);

test(
  'a red target holds the line and blames nobody, until a change fixes it',
  story({ files: { BAD: '' } }, async (world) => {
    world.ci.runFreely();
    const a = await world.land('a');
    await world.waitingOn(a, /the target, which is red/);

    const fix = await world.land('fix', { BAD: null });
    expect(await world.outcomes(a, fix)).toEqual(['landed', 'landed']);
    expect(await world.repo.log()).toEqual(['fix', 'a']);
  }),
);

test(
  'a red target that is fixed by a direct push frees the line with no further traffic',
  story({ files: { BAD: '' }, queue: { pollInterval: '200ms' } }, async (world) => {
    world.ci.runFreely();
    const a = await world.land('a');
    await world.waitingOn(a, /the target, which is red/);
    await world.repo.commit('main', { BAD: null }, { message: 'fix' });

    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

test(
  'a pass under other build settings does not count',
  story({}, async (world) => {
    await world.api.pause();
    const a = await world.land('a');
    await world.ci.pass(a);
    await world.stop();
    world.options.queue = { build: { command: 'test ! -e a.txt' } };
    await world.start();
    await world.api.resume();

    expect(await world.outcomes(a)).toEqual(['rejected: build-failed']);
  }),
);

test(
  'old messages, builds and logs are cleaned up, and requests and receipts stay',
  story({ config: () => ({ keep: { messages: '200ms', logs: '200ms' } }) }, async (world) => {
    world.ci.runFreely();
    const [a, bad, b] = [await world.land('a'), await world.land('bad', { BAD: '' }), await world.land('b')];
    await world.outcomes(a, bad, b);

    const count = async (table) => (await world.store.db.rows(`SELECT COUNT(*) AS n FROM ${table}`))[0].n;
    for (const table of ['messages', 'builds', 'build_requests', 'jobs', 'job_logs', 'events']) {
      await waitFor(`${table} to be emptied`, async () => (await count(table)) === 0);
    }
    await waitFor(
      'all but the last move and batch to go',
      async () => (await count('moves')) + (await count('batches')) <= 2,
    );
    expect((await world.api.request(a)).receipt).toMatchObject({ landing: 1 });
    expect(await world.outcomes(await world.land('c'))).toEqual(['landed']);
  }),
);

test(
  'a line that is longer than the planner looks ahead lands whole',
  story({ queue: { buildBudget: 2, maxChangesPerBuild: 8 } }, async (world) => {
    const names = Array.from({ length: 100 }, (_, n) => `change-${n}`);
    await world.repo.branchAll(Object.fromEntries(names.map((name) => [name, { [name]: '' }])));
    const ids = await Promise.all(names.map((name) => world.submit(name)));
    await world.until('main/100', 'to get its place', ({ status }) => status === 'speculating');
    world.ci.runFreely();

    expect(new Set(await world.outcomes(...ids))).toEqual(new Set(['landed']));
    expect(await world.repo.files()).toHaveLength(101);
  }),
);
