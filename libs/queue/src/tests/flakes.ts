import type { QueueConfig } from '@landq/config';
import type { ForgivenTests } from '@landq/contracts';
import { runId } from '@landq/runs';
import {
  findBatches,
  findRunTests,
  findTests,
  findTestsOfRun,
  getBuild,
  type LandedLanding,
  listBuildsOfTree,
  type LockedQueue,
  type RunKey,
  type RunTests,
  storeForgivenTests,
  storeRunTests,
  storeTests,
} from '@landq/storage';
import { isFlaky } from '@landq/test-reports';
import { publishWebhooks } from '../webhooks';
import { testView } from './views';

/** Counts the flakes that a run has shown. Its content must be on the target, so that no change can excuse itself. */
export async function countFlakes(locked: LockedQueue, config: QueueConfig, run: RunKey): Promise<void> {
  const { tx, queue } = locked;
  const tests = await findTestsOfRun(tx, run);
  if (!tests || tests.flakes.length === 0) return;
  await storeRunTests(tx, run, { ...tests, flakes: [] });

  const rows = await findTests(
    tx,
    queue,
    tests.flakes.map(({ id }) => id),
  );
  for (const { id, n, ciSec, waitSec } of tests.flakes) {
    const test = rows.get(id);
    if (!test) continue;
    const isNew = !isFlaky(test);
    test.flakes++;
    test.cleanRuns = 0;
    test.ciSec += ciSec;
    test.waitSec += waitSec;
    for (const failure of test.history)
      if (failure.kind === run.kind && failure.id === n) failure.outcome = 'flaked';
    if (isNew)
      await publishWebhooks(locked, config, `${runId(run)}.${id}`, 'flaky', async () => testView(test));
  }
  await storeTests(tx, [...rows.values()]);
}

function forgivenIn(runs: RunTests[]): ForgivenTests {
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

/** Counts the flakes of a landing's builds, and adds their reruns and quarantined tests to its receipt. */
export async function learnFromLandedTests(
  locked: LockedQueue,
  config: QueueConfig,
  landing: LandedLanding,
): Promise<void> {
  const { tx, queue } = locked;
  const runs = new Map<number, RunTests>();
  for (const n of landing.builds) {
    const { tree, batches } = await getBuild(tx, queue, n);
    const sameContent = tree === null ? [] : await listBuildsOfTree(tx, queue, tree);
    const numbers = sameContent.map((other) => other.n).filter((other) => other <= n);
    for (const [other, tests] of await findRunTests(tx, 'build', queue, numbers)) {
      runs.set(other, tests);
      if (tests.flakes.length === 0) continue;
      const hasLanded = (await findBatches(tx, queue, batches)).every(({ state }) => state === 'merged');
      if (hasLanded) await countFlakes(locked, config, { kind: 'build', queue, n: other });
    }
  }
  const forgiven = forgivenIn([...runs].sort(([a], [b]) => a - b).map(([, tests]) => tests));
  if (forgiven.reruns.length + forgiven.quarantined.length > 0)
    await storeForgivenTests(tx, landing, forgiven);
}
