import { Quarantine, testLabel, type TestState, type TestView } from '@landq/contracts';
import { isQuarantined } from '@landq/runs';
import { listTests, type TestRow } from '@landq/storage';
import { isFlaky } from '@landq/test-reports';
import type { QueueContext } from '@landq/worker';

function stateOf(test: TestRow): TestState {
  if (isQuarantined(test)) return 'quarantined';
  if (isFlaky(test)) return 'flaky';
  return test.failing ? 'failing' : 'passing';
}

export function testView(test: TestRow): TestView {
  const { id, classname, name, runs, failures, flakes, rejections, ciSec, waitSec, message, history } = test;
  const quarantine = isQuarantined(test) ? Quarantine.parse(test.quarantine) : null;
  const counts = { runs, failures, flakes, rejections, ciSec, waitSec };
  return {
    id,
    classname,
    name,
    label: testLabel(test),
    state: stateOf(test),
    ...counts,
    message,
    history,
    quarantine,
  };
}

const costOf = ({ ciSec, waitSec }: TestView): number => ciSec + waitSec;

/** The tests that have failed or were quarantined, the costliest first. */
export async function rankedTests({ db, queue }: QueueContext): Promise<TestView[]> {
  return (await listTests(db, queue))
    .map(testView)
    .sort((a, b) => costOf(b) - costOf(a) || b.failures - a.failures || a.id.localeCompare(b.id));
}
