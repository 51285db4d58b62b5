import { waitFor } from '@landq/testing';
import { GitHubStage } from './github/stage';
import { CHECK, playsOn } from './scene';

const play = playsOn(GitHubStage.create);

/** Adds a workflow run with these jobs and their conclusions. */
function addRun(state, where, jobs, more) {
  const run = { id: state.nextId(), status: 'completed', ...where };
  state.runs.push(run);
  for (const [name, conclusion] of Object.entries(jobs))
    state.checkRuns.push({
      id: state.nextId(),
      run: run.id,
      sha: run.sha,
      name,
      conclusion,
      log: '',
      ...more,
    });
  return run;
}

test(
  "with reusePullChecks, a pull request's checks count only if they are known to have run on the tree that would land",
  play({ queue: { build: { checks: [CHECK], reusePullChecks: true } } }, async (scene) => {
    const { world, stage } = scene;
    const start = await world.repo.tip();
    await world.api.pause();
    const merged = (base) => (sha) => ({
      log: `2026-01-01T00:00:00Z HEAD is now at 1a2b3c4 Merge ${sha} into ${base}\n`,
    });
    const tip = await world.repo.commit('main', { 'later.txt': '' });

    /** Returns whether its build passed with no run of its own. */
    async function isReused(
      name,
      { from, event = 'pull_request', conclusion = 'success', fork, check = () => ({}) },
    ) {
      const pull = await scene.open(name, undefined, { from, fork });
      const { sha } = stage.stored(pull);
      addRun(stage.state, { sha, branch: name, event }, { [CHECK]: conclusion }, check(sha));
      const id = await world.submit(`#${pull}`);
      const { status } = await waitFor('its build', async () =>
        (await world.ci.builds()).find((build) => build.requests.join() === id && build.status !== 'queued'),
      );
      await world.api.cancel(id);
      return status === 'passed';
    }
    const cases = {
      'behind-merged-with-the-tip': { from: start, check: merged(tip) },
      'behind-merged-before-the-tip': { from: start, check: merged(start) },
      'behind-with-no-evidence': { from: start },
      'run-on-the-base': { event: 'pull_request_target' },
      skipped: { conclusion: 'skipped' },
      'from-a-fork': { fork: true },
      'too-old': { check: () => ({ endedAt: '2020-01-01T00:00:00Z' }) },
    };
    const reused = [];
    for (const [name, given] of Object.entries(cases)) if (await isReused(name, given)) reused.push(name);
    expect(reused).toEqual(['behind-merged-with-the-tip']);

    await world.api.resume();
    const pull = await scene.open('up-to-date');
    const endedAt = new Date(Date.now() - 3_600_000).toISOString();
    const { sha } = stage.stored(pull);
    addRun(stage.state, { sha, event: 'pull_request' }, { [CHECK]: 'success' }, { endedAt });
    const { id, status, receipt } = await world.ended(await world.submit(`#${pull}`));
    const url = `${stage.url}/acme/shop/runs/${stage.state.checkRuns.at(-1).id}`;
    expect([status, receipt.jobs]).toMatchObject(['landed', [{ url }]]);
    // The pass is as old as the check, so that it expires with it.
    expect(await world.api.build(receipt.builds[0])).toMatchObject({ ref: null, jobs: [{ endedAt }] });
    expect((await world.cli('status', id)).stdout).toContain(url);
  }),
);

test(
  'a retry reruns only the failed jobs of the same run, in the same place, and starts afresh if GitHub refuses',
  play({ queue: { build: { checks: [CHECK, 'slow'], retries: 1 } } }, async (scene) => {
    const { world, stage } = scene;
    const { state, double } = stage;
    const runOn = ({ headSha, ref }, jobs, status) =>
      addRun(state, { sha: headSha, branch: ref.replace('refs/heads/', ''), status }, jobs);
    const after = (request, { id }) =>
      waitFor('a repeat', async () => {
        const build = await world.ci.running(request);
        return build.id > id && build;
      });

    const a = await scene.land(await scene.open('a'));
    const first = await world.ci.running(a);
    const run = runOn(first, { [CHECK]: 'failure', slow: null }, 'in_progress');
    const repeat = await after(a, first);
    expect(repeat).toMatchObject({ rerun: 1, ref: first.ref, headSha: first.headSha });
    await stage.check(first.headSha, 'slow', 'passed');
    run.status = 'completed';
    await waitFor('the rerun', () => run.attempt === 2);
    expect([run.cancelAsked, await world.repo.has(first.ref.replace('refs/heads/', ''))]).toEqual([
      undefined,
      true,
    ]);

    // The workflow still posts its reports to the build that its branch is named after.
    const { url, token } = world.api.connection;
    const body = '<testsuite name="s"><testcase name="pays"/></testsuite>';
    await fetch(`${url}/v1/queues/main/builds/${first.id}/reports`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
      body,
    });
    expect(await world.store.db.rows('SELECT n FROM job_tests')).toEqual([{ n: repeat.jobs[0].id }]);
    addRun(
      { ...state, runs: [], nextId: () => state.nextId() },
      { id: run.id, sha: run.sha },
      { [CHECK]: 'success' },
    );
    expect(await world.ended(a)).toMatchObject({ status: 'landed', landedSha: first.headSha });

    double.trouble = { at: '/rerun-failed-jobs', status: 403, json: { message: 'Resource not accessible' } };
    const b = await scene.land(await scene.open('b'));
    const failed = await world.ci.running(b);
    runOn(failed, { [CHECK]: 'failure', slow: 'success' }, 'completed');
    const fresh = await after(b, { id: failed.id + 1 });
    expect(fresh.ref).not.toBe(failed.ref);
    const last = runOn(fresh, { [CHECK]: 'failure', slow: null }, 'in_progress');
    await waitFor('a run whose failure counts to be cancelled', () => last.cancelAsked);
    await world.api.cancel(b);
  }),
);
