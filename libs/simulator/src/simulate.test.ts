import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generate, WORKLOADS } from './generate';
import { POLICIES, simulate } from './simulate';
import { parseTrace } from './trace';
import { Simulation } from './simulation';

const traceOf = (name) =>
  parseTrace(readFileSync(join(__dirname, `../../../tools/bench/workloads/${name}.jsonl`), 'utf8'), name);

// The figures come from a separate implementation of the same models.
test.each([
  ['team', 'serial', 268_359, 518_010, 859_720],
  ['team', 'oracle', 927, 1_179, 859_720],
  ['team', 'train', 980, 1_693, 952_458],
  ['team', 'bestfirst', 1_023, 1_783, 1_723_571],
  ['monorepo', 'oracle', 2_058, 5_725, 2_864_175],
  ['monorepo', 'lanes', 2_296, 6_118, 3_084_377],
  ['surge', 'oracle', 17_982, 28_670, 902_012],
])('on %s, %s is within 5%% of its reference', (name, policy, ...reference) => {
  const { p50Sec, p95Sec, ciSec, red } = simulate(traceOf(name), WORKLOADS[name], policy);
  const errors = [p50Sec, p95Sec, ciSec].map((figure, index) => Math.abs(figure / reference[index] - 1));
  expect(Math.max(...errors)).toBeLessThan(0.05);
  expect(red).toBe(0);
});

test('on jobs, lanes is within 5% of its reference', () => {
  const { p50Sec, p95Sec, ciSec } = simulate(traceOf('jobs'), { budget: 16, maxChangesPerBuild: 1 }, 'lanes');
  for (const ratio of [p50Sec / 170, p95Sec / 444, ciSec / 933_000])
    expect(Math.abs(ratio - 1)).toBeLessThan(0.05);
});

test('on jobs with their pushes, checked lanes is within 10% of its reference', () => {
  const { p50Sec, p95Sec, ciSec } = simulate(
    traceOf('jobs'),
    { budget: 16, maxChangesPerBuild: 1 },
    'checked',
  );
  for (const ratio of [p50Sec / 192, p95Sec / 839, ciSec / 1_632_000])
    expect(Math.abs(ratio - 1)).toBeLessThan(0.1);
});

test('a change that was built during its review waits only for the jobs that a landing has voided', () => {
  const lines = [
    { id: 'reviewed', pushedSec: 0, atSec: 1_000, scopes: ['a', 'b'], jobSec: { a: 300, b: 20 } },
    { id: 'between', atSec: 500, scopes: ['b'], jobSec: { b: 10 } },
  ];
  const trace = parseTrace(lines.map((line) => JSON.stringify(line)).join('\n'), 'two');
  const limits = { budget: 4, maxChangesPerBuild: 1 };
  expect(simulate(trace, limits)).toMatchObject({ landed: 2, p95Sec: 20, ciSec: 350 });
  expect(simulate(trace, limits, 'checked')).toMatchObject({ landed: 2, p95Sec: 300, ciSec: 650 });
});

test.each([1, 4])(
  'with jobs and %i changes to a build, every policy rejects exactly the broken changes',
  (maxChangesPerBuild) => {
    const trace = traceOf('jobs').slice(0, 80);
    const broken = trace.filter(({ breaks }) => breaks).length;
    for (const policy of POLICIES)
      expect(simulate(trace, { budget: 6, maxChangesPerBuild }, policy)).toMatchObject({
        policy,
        landed: 80 - broken,
        rejected: broken,
        red: 0,
      });
  },
);

test("the order of a change's jobs in the trace plays no part", () => {
  const trace = traceOf('jobs').slice(0, 6);
  const reversed = trace.map((change) => ({
    ...change,
    jobSec: Object.fromEntries(Object.entries(change.jobSec).reverse()),
  }));
  const limits = { budget: 8, maxChangesPerBuild: 1 };
  expect(simulate(reversed, limits)).toEqual(simulate(trace, limits));
});

test.each(Object.keys(WORKLOADS))(
  'on a short %s trace every policy ends every change, and none red',
  (name) => {
    const workload = { ...WORKLOADS[name], changes: 80, clash: 0.05 };
    const trace = generate(workload, 7);
    for (const policy of POLICIES) {
      const { landed, rejected, red } = simulate(trace, { ...workload, budget: 12 }, policy);
      expect({ policy, ended: landed + rejected, red }).toEqual({ policy, ended: 80, red: 0 });
      expect(rejected).toBeGreaterThanOrEqual(trace.filter(({ breaks }) => breaks).length);
    }
  },
);

test('a policy sees no hidden field, and one that lands unbuilt changes is counted red', () => {
  const change = { atSec: 0, scopes: ['web'], estimateSec: 1, buildSec: 1, failAt: 1 };
  const trace = [
    { ...change, id: 'sound' },
    { ...change, id: 'broken', breaks: 'web' },
    { ...change, id: 'clashing', clashes: [{ with: 'sound', scope: 'web' }] },
  ];
  const simulation = new Simulation(trace, { budget: 1, maxChangesPerBuild: 1 });
  const seen = new Set();
  const arrive = (entry) => {
    for (const field of Object.keys(entry)) seen.add(field);
    simulation.land(entry);
  };
  Array.from(simulation.play({ arrive, decide: () => undefined }));
  expect(simulation.measure()).toMatchObject({ landed: 3, red: 2 });
  expect([...seen].sort()).toEqual(['atSec', 'estimateSec', 'id', 'listed', 'number', 'priority', 'scopes']);
});

test('a seed fixes the trace', () => {
  const workload = { ...WORKLOADS.monorepo, changes: 20 };
  expect(generate(workload, 1)).toEqual(generate(workload, 1));
  expect(generate(workload, 1)).not.toEqual(generate(workload, 2));
});
