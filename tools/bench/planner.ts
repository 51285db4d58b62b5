import { ALL_SCOPES, type Batch, type Job, plan, type Snapshot } from '@landq/planner';
import {
  type Change,
  generate,
  type Limits,
  percentile,
  type Result,
  simulate,
  withoutForecast,
  withoutPush,
  type WorkloadName,
  WORKLOADS,
} from '@landq/simulator';
import { asWholeBuilds, HISTORIES, readTrace, redraw, redrawJobs, splitIntoJobs } from './histories';

const SEEDS = [1, 2, 3];
const GROUP_SIZES = [2, 3, 4, 8];
const FIGURES = ['p50Sec', 'p95Sec', 'ciSec'] as const;

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
const round = (value: number): number => Number(value.toFixed(3));

/** With shared builds, the train at the group size that gives it the lowest median on this very trace. */
function bestRival(name: WorkloadName, trace: Change[]): Result {
  const { budget, maxChangesPerBuild, scopes } = WORKLOADS[name];
  return (maxChangesPerBuild > 1 ? GROUP_SIZES : [1])
    .map((size) => simulate(trace, { budget, maxChangesPerBuild: size }, scopes > 1 ? 'lanes' : 'train'))
    .reduce((best, result) => (result.p50Sec < best.p50Sec ? result : best));
}

function compare(
  limits: Limits,
  traces: Change[][],
  rivalOn: (trace: Change[]) => Result,
): Record<string, number> {
  const runs = traces.map((trace) => ({
    landq: simulate(trace, limits),
    rival: rivalOn(trace),
    ownSec: percentile(
      trace.map(({ buildSec }) => buildSec),
      0.5,
    ),
  }));
  const row: Record<string, number> = {};
  for (const figure of FIGURES)
    row[`${figure} / rival`] = round(mean(runs.map(({ landq, rival }) => landq[figure] / rival[figure])));
  row['p50 / own build'] = round(mean(runs.map(({ landq, ownSec }) => landq.p50Sec / ownSec)));
  row['forecast error'] = round(mean(runs.map(({ landq }) => landq.forecastError ?? NaN)));
  row.red = runs.reduce((sum, { landq }) => sum + landq.red, 0);
  return row;
}

function benchHistories(): void {
  const rows: Record<string, object> = {};
  for (const [name, budget] of Object.entries(HISTORIES)) {
    const limits = { budget, maxChangesPerBuild: 1 };
    const lanes = (trace: Change[]): Result => simulate(trace, limits, 'lanes');
    const file = readTrace(name);
    rows[`${name}.jsonl`] = compare(limits, [file], lanes);
    rows[`${name}, seeds`] = compare(
      limits,
      SEEDS.map((seed) => redraw(file, seed)),
      lanes,
    );
    rows[`${name}, 42% *`] = compare(
      limits,
      SEEDS.map((seed) => redraw(file, seed, 0.42)),
      lanes,
    );
  }
  console.log('Real histories with learned forecasts, beside parallel lanes on the same trace');
  console.table(rows);
}

function benchWorkloads(): void {
  const rows: Record<string, object> = {};
  for (const name of Object.keys(WORKLOADS) as WorkloadName[]) {
    const traces = SEEDS.map((seed) => generate(WORKLOADS[name], seed));
    const rivalOn = (trace: Change[]): Result => bestRival(name, trace);
    rows[`${name}, learned`] = compare(
      WORKLOADS[name],
      traces.map((trace) => trace.map(withoutForecast)),
      rivalOn,
    );
    rows[`${name}, given`] = compare(WORKLOADS[name], traces, rivalOn);
  }
  console.log(
    'Synthetic workloads with learned and given forecasts, beside the best rival on the same trace',
  );
  console.table(rows);
}

/** The three figures of each pair's first result, over those of its second, as a mean. */
function meanRatios(pairs: [Result, Result][]): Record<string, number> {
  return Object.fromEntries(
    FIGURES.map((figure) => [figure, round(mean(pairs.map(([own, base]) => own[figure] / base[figure])))]),
  );
}

export function benchJobs(): void {
  const limits = { budget: 16, maxChangesPerBuild: 1 };
  const file = readTrace('jobs').map(withoutPush);
  const rows: Record<string, object> = {};
  for (const [name, traces] of Object.entries({
    'jobs.jsonl': [file],
    seeds: SEEDS.map((seed) => redrawJobs(file, seed)),
  })) {
    const runs = traces.map((trace) => ({
      landq: simulate(trace, limits),
      lanes: simulate(trace, limits, 'lanes'),
      whole: simulate(asWholeBuilds(trace), limits, 'lanes'),
    }));
    rows[`${name}: landq over lanes with jobs`] = {
      ...meanRatios(runs.map(({ landq, lanes }) => [landq, lanes])),
      'red or blamed': runs.reduce((sum, { landq }) => sum + landq.red + landq.blamed, 0),
    };
    rows[`${name}: lanes with jobs over whole builds`] = meanRatios(
      runs.map(({ lanes, whole }) => [lanes, whole]),
    );
  }
  console.log('A real history with a job for each scope, at a budget of 16');
  console.table(rows);
}

export function benchReview(): void {
  const limits = { budget: 16, maxChangesPerBuild: 1 };
  const file = readTrace('jobs');
  const rows: Record<string, object> = {};
  for (const [name, traces] of Object.entries({
    'jobs.jsonl': [file],
    seeds: SEEDS.map((seed) => redrawJobs(file, seed)),
  })) {
    const runs = traces.map((trace) => ({
      early: simulate(trace, limits),
      late: simulate(trace.map(withoutPush), limits),
      checked: simulate(trace, limits, 'checked'),
    }));
    for (const [key, how] of [
      ['early', 'building during review'],
      ['late', 'building once ready'],
    ] as const) {
      rows[`${name}: ${how}`] = {
        ...meanRatios(runs.map((run) => [run[key], run.checked])),
        'red or blamed': runs.reduce((sum, run) => sum + run[key].red + run[key].blamed, 0),
      };
    }
  }
  console.log('A real history with reviews, at a budget of 16, over lanes that check each push');
  console.table(rows);
}

export function benchFlakes(): void {
  const rows: Record<string, object> = {};
  for (const { jobs, budget } of [
    { jobs: 1, budget: 8 },
    { jobs: 8, budget: 8 },
    { jobs: 8, budget: 64 },
  ]) {
    const limits = { ...WORKLOADS.team, budget };
    const pairs = [1, 2, 3, 4, 5].map((seed): [Result, Result] => {
      const whole = generate(WORKLOADS.team, seed);
      const trace = jobs > 1 ? splitIntoJobs(whole, jobs) : whole;
      return [simulate(trace, limits, 'landq', { flakiness: { share: 0.1, seed } }), simulate(trace, limits)];
    });
    rows[`${jobs} to a build, budget ${limits.budget}`] = {
      ...meanRatios(pairs),
      'blamed, of 1,000': mean(pairs.map(([flaky]) => flaky.blamed)),
      'red, of 1,000': mean(pairs.map(([flaky]) => flaky.red)),
    };
  }
  console.log('The team workload where a tenth of builds flake, as ratios to the same seeds without flakes');
  console.table(rows);
}

/** A line of `size` batches whose slots are all taken by the builds that the planner itself chose. */
function busyLine(size: number, budget: number, scopeOf: (id: number) => string): Snapshot {
  const batches = Array.from({ length: size }, (_, index): Batch => ({
    id: index + 1,
    scopes: [scopeOf(index)],
    priority: 0,
    arrivedSec: index,
    estimateSec: 300 + ((index * 7919) % 1500),
    passRate: 0.92,
    requires: [],
    landing: false,
    alone: false,
  }));
  const target = { version: 0, moves: [], green: ALL_SCOPES };
  const idle = { nowSec: size, budget, maxChangesPerBuild: 1, paused: false, target, batches, jobs: [] };
  const jobs = plan(idle)
    .start.flatMap((build) => build.jobs)
    .map((content, index): Job => ({
      ...content,
      id: index + 1,
      baseVersion: 0,
      status: 'running',
      standing: 'open',
      startedSec: size,
      endedSec: Infinity,
    }));
  return { ...idle, nowSec: size + 100, jobs };
}

function medianReplanMs(snapshot: Snapshot): number {
  const times = Array.from({ length: 100 }, () => {
    const start = performance.now();
    plan(snapshot);
    return performance.now() - start;
  });
  // The first half warms up the compiler.
  return percentile(times.slice(50), 0.5);
}

export function benchReplans(): void {
  const shapes = {
    independent: (id: number) => `s${id}`,
    'all conflicting': () => '*',
    'one in six affects all': (id: number) => (id % 6 === 0 ? '*' : `s${id % 100}`),
  };
  const rows: Record<string, object> = {};
  for (const [shape, scopeOf] of Object.entries(shapes)) {
    for (const budget of [8, 150]) {
      const [small = 0, middle = 0, large = 0] = [1_000, 2_000, 10_000].map((size) =>
        medianReplanMs(busyLine(size, budget, scopeOf)),
      );
      rows[`${shape}, budget ${budget}`] = {
        '1,000': round(small),
        '2,000': round(middle),
        '10,000': round(large),
        '10,000 / 1,000': round(large / small),
      };
    }
  }
  console.log('Milliseconds for one replan, by batches in flight');
  console.table(rows);
}

export function benchPlanner(): void {
  benchHistories();
  benchWorkloads();
}
