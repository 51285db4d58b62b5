import { type QueueConfig, rulesOf } from '@landq/config';
import { isoTime, type ReplayView } from '@landq/contracts';
import type { JobRule } from '@landq/planner';
import { type Change, percentile, simulateInSteps } from '@landq/simulator';
import { listEndedBetween } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { slowestJobs, sum } from './stats';
import { type Placed, replayable, type Replayed, withJobSplit } from './traces';
import type { Window } from './window';

interface Scenario extends Pick<QueueConfig, 'buildBudget' | 'maxChangesPerBuild'> {
  name: string;
  rules?: JobRule[];
  trace: Change[];
}

const SHARED_BUILD_SIZE = 4;
const JOBS_SPLIT = 2;
/** The simulator rounds its results to whole units, so it is asked for milliseconds. */
const SCALE = 1000;

/** The simulator knows no approvals, standstills or pushes, so their times are left out of the real waits too. */
function realOutcome(requests: Placed[]): ReplayView['real'] {
  const waits = requests
    .filter(({ ending }) => ending.status === 'landed')
    .map(({ timing: { waited } }) => waited.slotSec + waited.buildSec + waited.aheadSec);
  return {
    p50Sec: percentile(waits, 0.5),
    p95Sec: percentile(waits, 0.95),
    ciSec: sum(requests.map(({ timing }) => timing.ciSec)),
  };
}

/** Doubles the shards of each of the jobs that set the wait most. Only a command can have shards. */
function splitScenarios({ build }: QueueConfig, present: Scenario, requests: Placed[]): Scenario[] {
  const names = [...new Set(slowestJobs(requests).map(({ name }) => name))];
  return names
    .filter((name) => build.jobs?.[name]?.command)
    .slice(0, JOBS_SPLIT)
    .map((name) => {
      const shards = 2 * (build.jobs?.[name]?.shards ?? 1);
      return {
        ...present,
        name: `${name} in ${shards} even shards`,
        rules: present.rules?.map((rule) => (rule.name === name ? { ...rule, shards } : rule)),
        trace: present.trace.map((change) => withJobSplit(change, name)),
      };
    });
}

function scenariosOf(config: QueueConfig, replayed: Replayed[], extraBudget?: number): Scenario[] {
  const { buildBudget: budget, maxChangesPerBuild } = config;
  const present: Scenario = {
    name: 'Present settings',
    buildBudget: budget,
    maxChangesPerBuild,
    rules: rulesOf(config.build),
    trace: replayed.map(({ change }) => change),
  };
  const budgets = new Set([Math.ceil(1.5 * budget), 2 * budget, extraBudget ?? budget]);
  budgets.delete(budget);
  const shared = Math.max(SHARED_BUILD_SIZE, 2 * maxChangesPerBuild);
  return [
    present,
    ...[...budgets]
      .sort((a, b) => a - b)
      .map((buildBudget) => ({
        ...present,
        buildBudget,
        name: `${buildBudget} ${buildBudget === 1 ? 'slot' : 'slots'}`,
      })),
    { ...present, maxChangesPerBuild: shared, name: `Up to ${shared} changes in a build` },
    { ...present, trace: replayed.map(({ withoutFlakes }) => withoutFlakes), name: 'No flakes' },
    ...splitScenarios(
      config,
      present,
      replayed.map(({ request }) => request),
    ),
  ];
}

/** Plays the requests that ended in the window through the planner, with the queue's settings and with others. */
export async function replayWindow(
  { db, queue, config }: QueueContext,
  { from, to }: Window,
  extraBudget?: number,
): Promise<ReplayView> {
  const ended = await listEndedBetween(db, queue, from, to);
  const replayed = replayable(ended, rulesOf(config.build));
  const settings = replayed.length > 0 ? scenariosOf(config, replayed, extraBudget) : [];

  const scenarios: ReplayView['scenarios'] = [];
  for (const { trace, rules, ...scenario } of settings) {
    const result = await simulateInSteps(
      trace,
      { budget: scenario.buildBudget, maxChangesPerBuild: scenario.maxChangesPerBuild, rules },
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
    requests: replayed.length,
    leftOut: ended.length - replayed.length,
    real: realOutcome(replayed.map(({ request }) => request)),
    scenarios,
  };
}
