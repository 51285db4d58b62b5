import { waitFor } from '@landq/testing';
import { runCli, Running, TOKEN, World } from '../support';
import { jobStory } from './support';

const JOBS = { lint: {}, test: { each: 'scope' }, e2e: { scopes: ['web'], shards: 2, needs: ['lint'] } };
const begin = (world, ...args) =>
  Running.cli(args, { LANDQ_URL: world.api.connection.url, LANDQ_TOKEN: TOKEN });
const prints = (command, pattern) => waitFor(`${pattern} to be printed`, () => pattern.test(command.stdout));

test(
  '`land --wait`, `status` and `logs` show the jobs of a running build, and the receipt names them',
  jobStory({ jobs: JOBS }, async (world, jobs) => {
    jobs.hold('lint:*', 'test:web');
    await world.repo.commit('ui', { 'ui/button': '' });
    const landing = begin(world, 'land', 'ui', '--wait');
    await prints(landing, /job \d+ {2}test \(api\) {2}passed {2}[\d.]+s\n[^]*1 of 5 jobs have passed/);

    const { stdout: status } = await world.cli('status', '1');
    expect(status).toMatch(
      /jobs of build 1\n( +\d+ +(lint|test \(\w+\)) +(running|passed) +[\d.]+s\n){3} +\d+ +e2e \(shard 1\) +waiting\n/,
    );
    const { stdout: soFar } = await world.cli('logs', '1');
    expect(soFar).toMatch(/^lint +\| running lint:\*$/m);
    expect(soFar).toMatch(/^test \(api\) +\| landq: passed$/m);

    const [all, one] = [
      begin(world, 'logs', '1', '-f'),
      begin(world, 'logs', '1', '-f', '--job', 'test:web'),
    ];
    await prints(all, /test \(web\) +\| running test:web/);
    await prints(one, /running test:web/);
    jobs.release('lint:*');
    await prints(all, /e2e \(shard 2\) \| running e2e:web:2\/2/);
    jobs.release('test:web');
    expect(await Promise.all([landing.exited, all.exited, one.exited])).toEqual([0, 0, 0]);
    expect(all.stdout.match(/\| landq: passed/g)).toHaveLength(5);
    expect(landing.stdout.match(/ {2}job \d+ .* passed/g)).toHaveLength(5);
    expect(one.stdout).toBe('running test:web\n');
    expect((await world.cli('status', '1')).stdout).toMatch(/vouched for by .*test \(web\).* in build 1\n/);
  }),
);

test(
  '`logs` takes a job by its ID or its name, and lists the jobs if that is not enough',
  jobStory({ jobs: JOBS }, async (world) => {
    await world.ended(await world.land('ui', { 'ui/button': '' }));
    const { id } = (await world.api.build(1)).jobs.find(({ shard }) => shard === 2);
    for (const args of [
      ['--job', String(id)],
      ['1', '--job', 'e2e (shard 2)'],
      ['--build', '1', '--job', 'e2e:2'],
    ])
      expect(await world.cli('logs', ...args)).toEqual({
        code: 0,
        stdout: 'running e2e:web:2/2\n',
        stderr: `job ${id}, e2e (shard 2): passed\n`,
      });

    const errorOf = async (...args) => (await world.cli('logs', ...args)).stderr;
    expect(await errorOf('1', '--job', 'test')).toMatch(
      /Several jobs of main\/1 match "test"\. Name one of these:(\n +\d+ +test \(\w+\)){2}\n$/,
    );
    expect(await errorOf('1', '--job', 'tset')).toMatch(/None of the jobs of main\/1 match "tset"[^]*lint/);
    expect(await errorOf('--job', 'lint')).toMatch(/Name a request/);
  }),
);

test('doctor names a job whose scope the target does not have', async () => {
  const files = {
    'package.json': JSON.stringify({ workspaces: ['packages/*'] }),
    'packages/web/package.json': JSON.stringify({ name: 'web' }),
  };
  const jobsOn = (scope) => ({ jobs: { e2e: { command: 'true', scopes: [scope] } } });
  const world = await World.create({ files });
  async function findingsFor(queue) {
    world.options.queue = { scopes: 'workspaces', ...queue };
    await world.writeConfig();
    const { stdout } = await runCli(['doctor', '--no-probe', '--json'], world.envFor('doctor'));
    return JSON.parse(stdout).findings.filter(({ check }) => check === 'jobs');
  }
  try {
    expect(await findingsFor({ build: jobsOn('web') })).toMatchObject([{ level: 'ok' }]);
    expect(await findingsFor({ build: jobsOn('wbe'), verify: jobsOn('site') })).toMatchObject([
      {
        level: 'problem',
        message: expect.stringContaining('build.jobs.e2e.scopes names "wbe"'),
        fix: expect.stringContaining('such as web'),
      },
      { level: 'problem', message: expect.stringContaining('verify.jobs.e2e.scopes names "site"') },
    ]);
  } finally {
    await world.destroy();
  }
});
