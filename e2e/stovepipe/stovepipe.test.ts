import { waitFor } from '@landq/testing';
import { isRunning } from '../support';
import { stovepipeStory } from './support';

const push = (world, name, files = { [name]: '' }, more = {}) =>
  world.repo.commit('main', files, { message: name, ...more });

test(
  'a landing is validated at once; green then red leaves the bookmark behind, and names the request',
  stovepipeStory({ verify: { pollInterval: '1h' } }, async (world, pipe) => {
    const start = await world.repo.tip();
    const good = (await world.ended(await world.land('good'))).landedSha;
    await pipe.promoted(good);

    // Its first commit is broken too, but the request landed as a whole, so that commit is never validated.
    await world.repo.commit('bad', { 'SLOW-BAD': '' });
    const bad = (await world.ended(await world.land('bad', undefined, { strategy: 'rebase' }))).landedSha;
    const { verdict, culprit, validation } = await pipe.verdictOn(bad, (verdict) => verdict.culprit);

    expect([verdict, culprit]).toMatchObject(['red', { sha: bad, request: 'main/2', submittedBy: 'admin' }]);
    expect(pipe.runs()).toMatchObject([
      { head: start, base: '', scopes: '*' },
      { head: good, base: start },
      { head: bad, base: good },
      { head: good, base: '' },
      { head: bad, base: good },
    ]);
    expect(await world.api.call('/green')).toEqual({ sha: good });
    expect(await world.repo.tip('verified/main')).toBe(good);
    expect(await world.cli('green')).toMatchObject({ code: 0, stdout: `${good}\n` });
    expect((await world.cli('green', '--history')).stdout).toMatch(
      /red +3 +\* +bad +broken by \w+ \(main\/2, by admin\)/,
    );
    expect((await world.cli('logs', '--validation', String(validation))).stdout).toBe('found SLOW-BAD\n');
  }),
);

test(
  'a burst of 20 pushes takes few builds, and finds the right culprit',
  stovepipeStory({}, async (world, pipe) => {
    pipe.hold();
    const shas = [await push(world, 'push-0')];
    await pipe.begun(shas[0]);
    for (let n = 1; n < 20; n++)
      shas.push(await push(world, `push-${n}`, n === 13 ? { 'SLOW-BAD': '' } : undefined));
    await pipe.noticed(shas[19]);
    pipe.release();

    const { culprit } = await pipe.verdictOn(shas[19], (verdict) => verdict.culprit);
    expect(culprit).toMatchObject({
      sha: shas[13],
      subject: 'push-13',
      request: null,
      author: 'Tester <tester@example.com>',
    });
    expect(pipe.runs().slice(1, 3)).toMatchObject([{ head: shas[0] }, { head: shas[19] }]);
    // Two more confirm the culprit.
    expect(pipe.runs().length).toBeLessThanOrEqual(5 + Math.ceil(Math.log2(19)));
    await pipe.promoted(shas[12]);

    const stillRed = await pipe.verdictOn(await push(world, 'more'));
    expect(stillRed.culprit.sha).toBe(shas[13]);
    await pipe.promoted(await push(world, 'fix', { 'SLOW-BAD': null }));
  }),
);

test(
  'after a force push it runs in full, the bookmark never steps back, and the promoted branch is never rewound',
  stovepipeStory({}, async (world, pipe) => {
    const start = await world.repo.tip();
    const first = await push(world, 'first');
    await pipe.promoted(first);
    pipe.hold();
    const dropped = await push(world, 'dropped');
    const { pid } = await pipe.begun(dropped);

    await world.repo.checkOut(start);
    await world.repo.push('main');
    await waitFor(
      'the run on what was dropped to be cancelled',
      async () => (await pipe.validations('cancelled')).length > 0,
    );
    expect(await isRunning(pid)).toBe(false);
    pipe.release();
    expect(await pipe.green()).toBe(first);

    const other = await push(world, 'other');
    await pipe.verdictOn(other);
    const rewritten = await push(world, 'rewritten', undefined, { from: start });
    await pipe.verdictOn(rewritten);
    expect(pipe.runs().slice(3)).toMatchObject([
      { head: other, base: start },
      { head: rewritten, base: '', scopes: '*' },
    ]);
    expect(await pipe.green()).toBe(rewritten);
    expect((await pipe.verdicts()).map(({ sha }) => sha)).not.toContain(dropped);

    await waitFor('the promotion to be held', async () =>
      (await pipe.state()).promote.waitingOn?.includes(rewritten.slice(0, 12)),
    );
    expect(await world.repo.tip('verified/main')).toBe(first);
    expect((await world.cli('green')).stderr).toMatch(/verified\/main is behind.*no fast-forward/);
    await world.repo.onRemote('branch', '--delete', '--force', 'verified/main');
    await pipe.promoted(rewritten);
  }),
);

test(
  'killed in mid-build it calls nothing green, and validates the commit again',
  stovepipeStory({}, async (world, pipe) => {
    const start = await world.repo.tip();
    pipe.hold();
    const sha = await push(world, 'a');
    const { pid } = await pipe.begun(sha);
    await world.stop('SIGKILL');
    await waitFor('the run to die with its owner', async () => !(await isRunning(pid)));

    await world.start();
    await waitFor('its lease to lapse', async () => (await pipe.validations('lost')).length > 0);
    expect(await pipe.green()).toBe(start);
    pipe.release();
    await pipe.promoted(sha);
  }),
);

test(
  'a dead letter gives no verdict and stops no landing, and redriving it validates the commit',
  stovepipeStory({ expectErrors: true }, async (world, pipe) => {
    const start = await world.repo.tip();
    await world.store.db.run(
      "CREATE TRIGGER broken BEFORE UPDATE ON jobs FOR EACH ROW IF NEW.kind = 'validation' AND NEW.status = 'running' THEN SIGNAL SQLSTATE '45000'; END IF",
    );
    const sha = await push(world, 'a');
    await waitFor('the validation to be given up', async () => (await pipe.validations('error')).length > 0);
    expect(await world.api.deadLetter(1)).toMatchObject({
      topic: 'validate',
      resolution: expect.stringMatching(/no verdict/),
    });
    expect([await pipe.green(), (await world.api.read()).paused]).toEqual([start, false]);

    await world.store.db.run('DROP TRIGGER broken');
    await world.api.redrive(1);
    await pipe.promoted(sha);
  }),
);

test(
  'each scope has its own last green commit',
  stovepipeStory(
    {
      queue: { scopes: { paths: { web: ['web/**'], api: ['api/**'], docs: ['docs/**'] } } },
      files: { 'web/a': '', 'api/a': '' },
    },
    async (world, pipe) => {
      const start = await world.repo.tip();
      const both = await push(world, 'both', { 'web/SLOW-BAD': '', 'api/b': '' });

      expect(await pipe.verdictOn(both, ({ redScopes }) => redScopes.length === 1)).toMatchObject({
        verdict: 'red',
        scopes: ['api', 'web'],
        redScopes: ['web'],
      });
      expect(await Promise.all([undefined, 'web', 'api', 'docs'].map(pipe.green))).toEqual([
        start,
        start,
        both,
        both,
      ]);
      expect(await world.cli('green', '--scope', 'wbe')).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('no scope named "wbe"'),
      });
    },
  ),
);

test(
  'with onRed: pause, the queue stops at a red head and goes on at a green one',
  stovepipeStory({ verify: { onRed: 'pause', retries: 1 } }, async (world, pipe) => {
    const bad = await push(world, 'bad', { 'SLOW-BAD': '' });
    await pipe.verdictOn(bad, (verdict) => verdict.culprit);
    // It fails in its first and its second try, and in the rerun of each.
    expect(pipe.runs().filter(({ head }) => head === bad)).toHaveLength(4);
    const a = await world.land('a');
    await world.waitingOn(a, /paused for: stovepipe found the target red/);

    await push(world, 'fix', { 'SLOW-BAD': null });
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

test(
  'with onRed: revert, the culprit is taken out by an urgent request, and later work stays',
  stovepipeStory({ verify: { onRed: 'revert' } }, async (world, pipe) => {
    pipe.hold();
    const bad = (await world.ended(await world.land('bad', { 'SLOW-BAD': '' }))).landedSha;
    await world.ended(await world.land('later'));
    pipe.release();

    const { culprit } = await pipe.verdictOn(bad, (verdict) => verdict.culprit?.revert);
    const revert = await world.ended(culprit.revert);
    expect(revert).toMatchObject({ status: 'landed', priority: 1_000, metadata: { revertOf: bad } });
    await pipe.promoted(revert.landedSha);
    expect(await world.repo.log()).toEqual(['bad', 'later', 'Revert "bad"']);
    expect(await world.repo.files()).toEqual(['README', 'later.txt']);
    await waitFor('its branch to be removed', async () => !(await world.repo.has(revert.changes[0].ref)));
  }),
);

test(
  'outside CI can validate through the API, and the first result stands',
  stovepipeStory({ verify: { external: true } }, async (world, pipe) => {
    const start = await world.repo.tip();
    const { id, headSha } = await waitFor('a validation', async () => (await pipe.validations('running'))[0]);
    const report = (status) =>
      world.api.call(`/validations/${id}/result`, { method: 'POST', body: { status } });
    expect([headSha, await pipe.green()]).toEqual([start, null]);
    expect(await world.cli('green')).toMatchObject({ code: 1, stdout: '' });

    await report('passed');
    expect(await report('failed')).toMatchObject({ status: 'passed' });
    await pipe.promoted(start);
  }),
);

test(
  'a suite that hangs is red, and old validations are cleaned up while verdicts stay',
  stovepipeStory(
    { verify: { timeout: '3s' }, config: () => ({ keep: { logs: '200ms' } }) },
    async (world, pipe) => {
      const hangs = await push(world, 'hangs', { HANGS: '' });
      expect(await pipe.verdictOn(hangs)).toMatchObject({ verdict: 'red' });
      await pipe.promoted(await push(world, 'fix', { HANGS: null }));

      await waitFor('the validations to go', async () => (await pipe.validations()).length === 0);
      expect((await pipe.verdicts()).map(({ verdict }) => verdict)).toEqual(['green', 'red', 'green']);
    },
  ),
);
