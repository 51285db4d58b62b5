import { isoTime, LIMITS, type ReplayView } from '@landq/contracts';
import { type Change, percentile, simulateInSteps } from '@landq/simulator';
import { listEndedBetween, type RequestOutcome, type Timing } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { sum } from './stats';
import type { Window } from './window';

type Replayable = RequestOutcome & { scopes: string[]; timing: Required<Timing> };

const SHARED_BUILD_SIZE = 4;
/** The simulator rounds its results to whole units, so it is asked for milliseconds. */
const SCALE = 1000;

const isReplayable = (request: RequestOutcome): request is Replayable =>
  request.scopes !== null && request.timing?.decisiveBuild !== undefined;

/** A request arrives when it got its place in the line, and each of its builds takes as long as the one that decided it. */
function changeOf(
  { n, createdAt, scopes, priority, ending, timing }: Replayable,
  withFlakes: boolean,
): Change {
  const { sec, flakeSec } = timing.decisiveBuild;
  return {
    id: String(n),
    atSec: createdAt / 1000 + timing.waited.readySec,
    scopes,
    priority,
    buildSec: withFlakes ? sec : sec - flakeSec,
    failAt: 1,
    breaks: ending.status === 'landed' ? undefined : scopes[0],
  };
}

/** The simulator knows no approvals, standstills or pushes, so their times are left out of the real waits too. */
function realOutcome(requests: Replayable[]): ReplayView['real'] {
  const waits = requests
    .filter(({ ending }) => ending.status === 'landed')
    .map(({ timing: { waited } }) => waited.slotSec + waited.buildSec + waited.aheadSec);
  return {
    p50Sec: percentile(waits, 0.5),
    p95Sec: percentile(waits, 0.95),
    ciSec: sum(requests.map(({ timing }) => timing.ciSec)),
  };
}

/** Plays the requests that ended in the window through the planner, with the queue's settings and with others. */
export async function replayWindow(
  { db, queue, config }: QueueContext,
  { from, to }: Window,
  extraBudget?: number,
): Promise<ReplayView> {
  const ended = await listEndedBetween(db, queue, from, to);
  const requests = ended.filter(isReplayable).slice(-LIMITS.replayedRequests);
  const present = {
    buildBudget: config.buildBudget,
    maxChangesPerBuild: config.maxChangesPerBuild,
    withFlakes: true,
  };
  const budgets = new Set([
    Math.ceil(1.5 * present.buildBudget),
    2 * present.buildBudget,
    extraBudget ?? present.buildBudget,
  ]);
  budgets.delete(present.buildBudget);
  const shared = Math.max(SHARED_BUILD_SIZE, 2 * present.maxChangesPerBuild);
  const settings = [
    { ...present, name: 'Present settings' },
    ...[...budgets]
      .sort((a, b) => a - b)
      .map((buildBudget) => ({
        ...present,
        buildBudget,
        name: `${buildBudget} ${buildBudget === 1 ? 'slot' : 'slots'}`,
      })),
    { ...present, maxChangesPerBuild: shared, name: `Up to ${shared} changes in a build` },
    { ...present, withFlakes: false, name: 'No flakes' },
  ];

  const scenarios: ReplayView['scenarios'] = [];
  for (const { withFlakes, ...scenario } of requests.length > 0 ? settings : []) {
    const trace = requests.map((request) => changeOf(request, withFlakes));
    const result = await simulateInSteps(
      trace,
      { budget: scenario.buildBudget, maxChangesPerBuild: scenario.maxChangesPerBuild },
      SCALE,
    );
    scenarios.push({
      ...scenario,
      p50Sec: result.p50Sec / SCALE,
      p95Sec: result.p95Sec / SCALE,
      ciSec: result.ciSec / SCALE,
    });
  }
  return {
    from: isoTime(from),
    to: isoTime(to),
    requests: requests.length,
    leftOut: ended.length - requests.length,
    real: realOutcome(requests),
    scenarios,
  };
}
