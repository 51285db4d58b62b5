import { parse, stringify } from 'yaml';
import { buildJobsOf, ConfigFile, parseConfig } from './index';

/** Every scalar of a file arrives as text. */
const read = (queue) =>
  ConfigFile.safeParse(
    parse(stringify({ queues: { main: { repo: '/r', ...queue } } }), { schema: 'failsafe' }),
  );
const scopes = { paths: { web: ['web/**'], api: ['api/**'] } };
const jobsOf = (build) => buildJobsOf(read({ scopes, build }).data.queues.main);
const command = 'true';

test("a job has its section's settings, with its own on top", () => {
  const [lint, unit] = jobsOf({
    env: { A: 'a', B: 'b' },
    retries: 1,
    jobs: {
      lint: { command },
      unit: { command, each: 'scope', env: { B: 'own' }, retries: 0, timeout: '1m' },
    },
  });
  expect(lint).toMatchObject({
    env: { A: 'a', B: 'b' },
    retries: 1,
    timeout: 1_800_000,
    rule: { reads: 'tree' },
  });
  expect(unit).toMatchObject({
    env: { A: 'a', B: 'own' },
    retries: 0,
    timeout: 60_000,
    rule: { reads: 'each-scope' },
  });
});

test('an edit to one job, to the order or to `needs` leaves the settings of the others as they were', () => {
  const settings = (jobs) => Object.fromEntries(jobsOf({ jobs }).map((job) => [job.rule.name, job.settings]));
  const before = settings({ a: { command }, b: { command } });
  const after = settings({ b: { command: 'false' }, a: { command, needs: ['b'] }, c: { command } });
  expect([after.a === before.a, after.b === before.b]).toEqual([true, false]);
});

test.each([
  [
    { a: { command, needs: ['b'] }, b: { command, needs: ['a'] } },
    'a.needs: makes a circle, so none of these could start: a needs b needs a',
  ],
  [{ a: { command, needs: ['a'] } }, 'a needs a'],
  [
    { lint: { command }, a: { command, needs: ['lnit'] } },
    'a.needs: names no job "lnit"; did you mean "lint"?',
  ],
  [{ a: { command, needs: ['constructor'] } }, 'names no job "constructor"'],
  [{ a: { command, scopes: ['wbe'] } }, 'a.scopes: names no scope "wbe"; did you mean "web"?'],
  [
    { a: { command, shards: 200 }, b: { command, shards: 57 } },
    'has 257 jobs with its shards, and the limit is 256',
  ],
  [{}, 'needs at least one job'],
  [{ a: {} }, 'a: needs exactly one of command, checks'],
  [{ a: { checks: ['ci'] } }, 'a.checks: needs a "forge"'],
  [{ a: { checks: ['ci'], shards: 2 } }, 'a.shards: applies only with "command"'],
  [{ a: { command, rerun: command } }, 'a.rerun: needs "reports"'],
  [{ a: { command, each: 'package' } }, 'a.each: must be one of scope'],
  [{ 'two words': { command } }, "a job's name is"],
])('jobs of %j are refused', (jobs, message) => {
  const { issues } = read({ scopes, build: { jobs } }).error;
  expect(issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('\n')).toContain(message);
});

test('`jobs` excludes `command`, and a job can name scopes only if the queue has some', () => {
  expect(read({ build: { command, jobs: { a: { command } } } }).error.message).toContain('exactly one of');
  expect(read({ build: { jobs: { a: { command, scopes: ['web'] } } } }).error.message).toContain(
    'needs the queue to have',
  );
});

test('`ignore` is among the settings that a result depends on', () => {
  for (const build of [{ command }, { jobs: { lint: { command } } }]) {
    const settings = (ignore) => buildJobsOf(read({ scopes, build, ignore }).data.queues.main)[0].settings;
    expect(new Set([undefined, ['a/**'], ['b/**']].map(settings)).size).toBe(3);
  }
  expect(read({ build: { command }, ignore: ['!'] }).error.message).toMatch(/must have a glob/);
});

test("a job's `kubernetes` goes on top of its section's, and a pod's template keeps its numbers and flags", () => {
  const text = (section) => `queues:
  main:
    repo: /r
    build:
      kubernetes: ${section}
      jobs:
        unit:
          command: true
          kubernetes:
            image: node:20
            podTemplate: { spec: { priority: 5, hostUsers: false, nodeSelector: { zone: '1' } } }`;
  const [unit] = buildJobsOf(parseConfig(text('{ namespace: ci, image: base }'), 'landq.yaml').queues.main);
  expect(unit).toMatchObject({ command: 'true', kubernetes: { namespace: 'ci', image: 'node:20' } });
  expect(unit.kubernetes.podTemplate.spec).toEqual({
    priority: 5,
    hostUsers: false,
    nodeSelector: { zone: '1' },
  });
  expect(() => parseConfig(text('{ image: base }'), 'landq.yaml')).toThrow(
    'queues.main.build.jobs.unit.kubernetes.namespace: is missing',
  );
});
