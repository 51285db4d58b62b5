import type { QueueConfig } from '@landq/config';
import type { ForgivenTests } from '@landq/contracts';
import { runsOnSameTree } from '@landq/runs';
import {
  findBatches,
  findJobTests,
  findTests,
  findTestsOfJob,
  findJobs,
  findRequests,
  type JobRow,
  type LandedLanding,
  type LockedQueue,
  type JobTests,
  storeForgivenTests,
  storeJobTests,
  storeTests,
} from '@landq/storage';
import { isFlaky, testId } from '@landq/test-reports';
import { publishWebhooks } from '../webhooks';
import { costsOfRejections, type FlakeCost } from './rejections';
import { testView } from './views';

/** Adds costs to their tests' records, and announces each test that was not known to flake. */
async function charge(
  locked: LockedQueue,
  config: QueueConfig,
  job: JobRow,
  costs: FlakeCost[],
): Promise<void> {
  const { tx, queue } = locked;
  const rows = await findTests(
    tx,
    queue,
    costs.map(({ id }) => id),
  );
  const fresh = [...rows.values()].filter((test) => !isFlaky(test));
  for (const { id, builds, rejections, ciSec, waitSec } of costs) {
    const test = rows.get(id);
    if (!test) continue;
    test.flakes += builds.length;
    test.rejections += rejections;
    test.cleanRuns = 0;
    test.ciSec += ciSec;
    test.waitSec += waitSec;
    for (const failure of test.history)
      if (failure.kind === job.kind && builds.includes(failure.id)) failure.outcome = 'flaked';
  }
  await storeTests(tx, [...rows.values()]);
  for (const test of fresh.filter(isFlaky))
    await publishWebhooks(locked, config, `${queue}/${job.kind}/${job.build}.${test.id}`, 'flaky', async () =>
      testView(test),
    );
}

/** Counts the flakes that a job has shown. Its content must be on the target, so that no change can excuse itself. */
export async function countFlakes(locked: LockedQueue, config: QueueConfig, job: JobRow): Promise<void> {
  const tests = await findTestsOfJob(locked.tx, job);
  if (!tests || tests.flakes.length === 0) return;
  await storeJobTests(locked.tx, job, { ...tests, flakes: [] });
  const costs = tests.flakes.map(({ n, ...cost }) => ({ ...cost, builds: [n], rejections: 0 }));
  await charge(locked, config, job, costs);
}

function forgivenIn(runs: JobTests[]): ForgivenTests {
  const quarantined = runs.flatMap((run) => run.quarantined);
  return {
    // Each of these contents has passed in the end.
    reruns: runs
      .flatMap((run) => run.reruns)
      .map((rerun) =>
        rerun.whole ? { ...rerun, tests: rerun.tests.map((test) => ({ ...test, passed: true })) } : rerun,
      ),
    quarantined: [...new Map(quarantined.map((test) => [JSON.stringify(test), test])).values()],
  };
}

/** Counts the flakes of a landing's jobs, and adds their reruns and quarantined tests to its receipt. */
export async function learnFromLandedTests(
  locked: LockedQueue,
  config: QueueConfig,
  landing: LandedLanding,
): Promise<void> {
  const { tx, queue } = locked;
  const runs = new Map<number, JobTests>();
  const passed = await findJobs(
    tx,
    queue,
    landing.jobs.map(({ id }) => id),
  );
  const reported = await findJobTests(
    tx,
    queue,
    passed.map(({ n }) => n),
  );
  // A job that did not run has the reports of the one that it reuses.
  for (const job of passed.filter(({ n, reusedFrom }) => reported.has(n) || reusedFrom !== null)) {
    const sameTree = (await runsOnSameTree(tx, job)).filter(({ n }) => n <= job.n);
    const found = await findJobTests(
      tx,
      queue,
      sameTree.map(({ n }) => n),
    );
    for (const run of sameTree) {
      const tests = found.get(run.n);
      if (tests) runs.set(run.n, tests);
      if (!tests?.flakes.length) continue;
      const hasLanded = (await findBatches(tx, queue, job.batches)).every(({ state }) => state === 'merged');
      if (hasLanded) await countFlakes(locked, config, run);
    }
  }
  const forgiven = forgivenIn([...runs].sort(([a], [b]) => a - b).map(([, tests]) => tests));
  if (forgiven.reruns.length + forgiven.quarantined.length > 0)
    await storeForgivenTests(tx, landing, forgiven);

  const [voucher] = passed;
  if (!voucher || runs.size === 0) return;
  const seen = { countedJobs: new Set(runs.keys()), leftOut: new Set(forgiven.quarantined.map(testId)) };
  for (const request of await findRequests(tx, queue, landing.batches)) {
    if (request.ending?.reason.kind === 'landed')
      await charge(locked, config, voucher, await costsOfRejections(tx, request, seen));
  }
}
