import { filesWith } from '../../project/testing';
import { planFor } from '../plan';
import { written } from '../testing';

const PATH = '.github/workflows/ci.yml';
const SCRIPTS = {
  test: 'mocha',
  lint: 'eslint .',
  types: 'tsc --noEmit',
  build: 'tsup',
  format: 'prettier --write .',
};
const stepsOf = (steps) => steps.map((step) => (typeof step === 'string' ? { run: step } : step));
const job = (steps, more = {}) => ({ 'runs-on': 'ubuntu-latest', steps: stepsOf(steps), ...more });
const project = (jobs, more = {}) => ({
  'pnpm-lock.yaml': '',
  'package.json': { scripts: SCRIPTS },
  [PATH]: { on: 'pull_request', jobs },
  ...more,
});
const whyOf = ({ plan }, what) => plan.leftOut.find((one) => one.what === what)?.why;

test('each check of a job is a job, with the build that came before it', async () => {
  const found = await written(
    project({
      ci: job([
        { uses: 'actions/checkout@v5' },
        'pnpm install\npnpm lint',
        'pnpm build',
        'pnpm types && pnpm test',
      ]),
    }),
  );
  expect(found.summaries).toEqual({
    lint: 'pnpm lint',
    types: 'pnpm build; pnpm types',
    test: 'pnpm build; pnpm test',
  });
  expect(whyOf(found, 'pnpm install')).toMatch(/set-up/);
});

test('a job stays whole if an unknown step follows a check', async () => {
  const { summaries } = await written(
    project({ ci: job(['pnpm test', 'pnpm format', 'git diff --exit-code']) }),
  );
  expect(summaries).toEqual({ ci: 'pnpm test; pnpm format; git diff --exit-code' });
});

test('CI decides what runs, whatever other tools and scripts the project has', async () => {
  const { summaries } = await written(
    project(
      { ci: job(['pnpm vitest run']) },
      {
        'turbo.json': { tasks: { test: {} } },
        'pnpm-workspace.yaml': 'packages: [a]',
        'a/package.json': { name: 'a', scripts: { test: 'jest' } },
      },
    ),
  );
  expect(summaries).toEqual({ ci: 'pnpm vitest run' });
});

test('scripts and manifests fill in for a job that cannot be read, and for a language that CI does not test', async () => {
  const elsewhere = await written(project({ all: { uses: 'acme/ci/.github/workflows/node.yml@v1' } }));
  expect(Object.keys(elsewhere.summaries)).toEqual(['test', 'lint', 'types', 'build']);
  expect(whyOf(elsewhere, 'the job all of ci.yml')).toMatch(/another repository/);
  const { summaries } = await written(project({ js: job(['pnpm test']) }, { 'pytest.ini': '' }));
  expect(summaries).toEqual({ js: 'pnpm test', test: 'python3 -m pytest' });
});

test('a matrix gives its Linux jobs once, whatever the versions, and keeps its other values', async () => {
  const matrix = {
    os: ['windows-latest', 'ubuntu-latest'],
    node: [18, 20, 22],
    shard: [1, 2],
    exclude: [{ os: 'ubuntu-latest', node: 18 }],
    include: [
      { shard: 2, flags: '--slow' },
      { os: 'macos-latest', shard: 3 },
    ],
  };
  const steps = [
    'pnpm test --shard ${{ matrix.shard }} ${{ matrix.flags }}',
    { run: 'dir', if: "runner.os == 'Windows'" },
  ];
  const { summaries } = await written(
    project({ test: job(steps, { 'runs-on': '${{ matrix.os }}', strategy: { matrix } }) }),
  );
  expect(Object.values(summaries)).toEqual(['pnpm test --shard 1', 'pnpm test --shard 2 --slow']);
});

test.each([
  ['sudo apt-get install -y libvips', /installs tools/],
  ['npm i -g corepack', /installs tools/],
  ['npx playwright install --with-deps', /installs tools/],
  ['docker build .', /Docker/],
  ['git config --global user.name bot', /identity/],
  ['pnpm publish -r', /publishes/],
  ['npx wrangler deploy', /publishes/],
  ['pnpm audit', /result changes/],
  ['cargo +nightly fmt', /toolchain/],
  ['./notify ${{ secrets.TOKEN }}', /secrets.TOKEN/],
  ['./notify "$GITHUB_EVENT_PATH"', /GITHUB_EVENT_PATH/],
  [{ run: './ship', if: "needs.x.outputs.y && github.event_name == 'push'" }, /"if"/],
  [{ run: './dump', if: 'failure()' }, /"if"/],
  [{ run: 'echo stale; exit 1', if: 'steps.diff.outputs.changed' }, /"if"/],
  [{ run: './maybe', 'continue-on-error': true }, /lets it fail/],
  [{ run: 'Get-Item .', shell: 'pwsh' }, /pwsh/],
  [{ uses: 'acme/scan' }, /only the forge/],
])('the step %j is left out, and named with the reason', async (step, why) => {
  const found = await written(project({ ci: job([step, 'pnpm test']) }));
  expect([found.summaries, whyOf(found, step.run ?? step.uses ?? step)]).toEqual([
    { ci: 'pnpm test' },
    expect.stringMatching(why),
  ]);
});

test.each([
  [job([`jq -e 'all(.result == "success")' <<< '\${{ toJSON(needs) }}'`], { needs: 'ci' }), /no checkout/],
  [job(['node size.js', { uses: 'acme/size-bot' }]), /only prepare/],
  [job(['pnpm format', { uses: 'autofix-ci/action' }]), /commits fixes/],
  [job(['pnpm test:mac'], { 'runs-on': 'macos-latest' }), /another system/],
])('the job %j is left out', async (other, why) => {
  const found = await written(project({ ci: job(['pnpm test']), other }));
  expect(found.plan.jobs.filter(({ from }) => from === PATH).map(({ name }) => name)).toEqual(['ci']);
  expect(whyOf(found, 'the job other of ci.yml')).toMatch(why);
});

test('a check whose condition cannot be judged runs', async () => {
  const { summaries } = await written(
    project({ ci: job(['pnpm test'], { needs: 'changes', if: "needs.changes.outputs.src == 'true'" }) }),
  );
  expect(summaries).toEqual({ ci: 'pnpm test' });
});

test.each([
  [{ pull_request: { branches: ['**', '!release/**'] } }, true],
  [['push'], true],
  [{ merge_group: null }, true],
  [{ push: { branches: ['main'] } }, false],
  [{ push: { tags: ['v*'] } }, false],
  [{ pull_request: { types: ['closed'] } }, false],
  [{ pull_request: { 'branches-ignore': ['main'] } }, false],
  [{ schedule: [{ cron: '0 0 * * *' }] }, false],
])('a workflow on %j is read: %j', async (on, isRead) => {
  const { summaries } = await written(project({}, { [PATH]: { on, jobs: { ci: job(['pnpm mocha']) } } }));
  expect('ci' in summaries).toBe(isRead);
});

test('local actions and workflows are followed, and an artifact is made again', async () => {
  const { summaries } = await written(
    project(
      { all: { uses: './.github/workflows/node.yml', with: { task: 'test' } } },
      {
        '.github/workflows/node.yml': {
          on: { workflow_call: { inputs: { task: {} } } },
          jobs: {
            unit: job(
              [
                { uses: 'actions/download-artifact@v4', with: { name: 'dist', path: 'dist' } },
                'pnpm ${{ inputs.task }}',
              ],
              { needs: 'make' },
            ),
            make: job([
              { uses: './.github/make' },
              { uses: 'actions/upload-artifact@v4', with: { name: 'dist', path: 'dist/' } },
            ]),
          },
        },
        '.github/make/action.yml': {
          inputs: { goal: { default: 'build' } },
          runs: { steps: stepsOf(['pnpm ${{ inputs.goal }}']) },
        },
      },
    ),
  );
  expect(summaries).toEqual({ unit: 'pnpm build; pnpm test' });
});

test("steps keep their shell, folder and variables, and a user's text stays text", async () => {
  const odd = `a 'b' "$c" \`d\` # e`;
  const steps = [
    'echo "HANDED=on" >> "$GITHUB_ENV"',
    { run: './check', 'working-directory': 'my app', env: { ODD: odd, TOP: '${{ github.workspace }}/top' } },
    { run: '[[ -z "$ODD" ]]\ntest ! -e BAD | cat', shell: 'bash' },
  ];
  const { failing } = await written({
    [PATH]: `\ufeff${JSON.stringify({ on: 'push', env: { MODE: 1 }, jobs: { ci: job(steps) } }, null, 1).replaceAll('\n', '\r\n')}`,
    'my app/check': '#!/bin/sh\n[ "$ODD" = "$(cat "$TOP")" ] && [ "$HANDED $MODE" = "on 1" ]',
    top: odd,
  });
  expect([failing(), failing({ top: 'other' }), failing({ BAD: '' })]).toEqual([[], ['build'], ['build']]);
});

test("the options of CI's install reach the set-up, and pip gets an empty Python", async () => {
  const { queue } = await written({
    'package.json': { scripts: SCRIPTS },
    [PATH]: {
      on: 'push',
      jobs: {
        js: job(['npm i --legacy-peer-deps', 'npm test']),
        py: job(['pip install --user .', 'pytest']),
      },
    },
  });
  expect(queue.build.setup.command).toMatch(/^npm install --ignore-scripts .* --legacy-peer-deps$/);
  expect(queue.build.jobs.py.command).toMatch(/^python3 -m venv [^]*\npip install \. &&\n.* pytest /);
});

test("the set-up asks for CI's pnpm, unless package.json names one", async () => {
  const steps = [{ uses: 'pnpm/action-setup@v4', with: { version: '9.x' } }, { run: 'pnpm test' }];
  const setupWith = async (manifest) =>
    (
      await written({
        'package.json': { scripts: SCRIPTS, ...manifest },
        'pnpm-lock.yaml': '',
        [PATH]: { on: 'push', jobs: { ci: job(steps) } },
      })
    ).queue.build.setup.command;
  expect(await setupWith({})).toMatch(/corepack install --global pnpm@9\.x; fi && pnpm install/);
  expect(await setupWith({ packageManager: 'pnpm@10.0.0' })).toMatch(/^pnpm install/);
});

test('a workflow that cannot be read is named', async () => {
  await expect(planFor(filesWith({ [PATH]: 'jobs: [' }), 'main')).rejects.toThrow(/ci.yml cannot be read/);
});

test("the set-up gets the variables of CI's install, and not those of a later step", async () => {
  const steps = ['pnpm install', { run: 'pnpm test', env: { NODE_ENV: 'production' } }];
  const { queue } = await written(project({ ci: job(steps, { env: { HUSKY: 0 } }) }));
  expect(queue.build).toMatchObject({ command: 'export NODE_ENV=production &&\npnpm test' });
  expect(queue.build.env).toEqual({ HUSKY: '0' });
});

test('a script makes up for a check that is an action', async () => {
  const { summaries } = await written(project({ ci: job(['pnpm test', { uses: 'acme/action-eslint@v1' }]) }));
  expect(summaries).toMatchObject({ ci: 'pnpm test', lint: 'pnpm run lint' });
});

test('a check that runs with only one version of a matrix is kept, and a workaround for that version is not', async () => {
  const only = (run) => ({ run, if: 'matrix.node == 8' });
  const steps = [only('./patch-old-node'), 'pnpm test', only('pnpm lint')];
  const { summaries } = await written(
    project({ ci: job(steps, { strategy: { matrix: { node: [8, 9] } } }) }),
  );
  expect(summaries).toEqual({ test: 'pnpm test', lint: 'pnpm lint' });
});

test('a step that may fail is kept if a later one fails the job for it', async () => {
  const steps = [
    { id: 'lint', run: 'pnpm lint', 'continue-on-error': true },
    'pnpm test',
    { run: 'exit 1', if: "steps.lint.outcome == 'failure'" },
  ];
  expect((await written(project({ ci: job(steps) }))).summaries).toEqual({
    test: 'pnpm test',
    lint: 'pnpm lint',
  });
});

test('a job that adds a version of a package runs with the newest release', async () => {
  const strategy = { matrix: { react: ['18.3.1', '19.1.0', '19.2.0-canary'] } };
  const { summaries } = await written(
    project({ ci: job(['pnpm add react@${{ matrix.react }}', 'pnpm test'], { strategy }) }),
  );
  expect(summaries).toEqual({ ci: 'pnpm add react@19.1.0; pnpm test' });
});

test("a script that landq cannot judge does not stand for the project's tests", async () => {
  const { summaries } = await written(project({ ci: job(['./tools/circular']) }));
  expect(summaries).toEqual({ ci: './tools/circular', test: 'pnpm test' });
});

test("a check that a reporting service wraps still runs, and the service's own steps do not", async () => {
  const found = await written(
    project(
      {
        ci: job([
          'npx nx start-ci-run --distribute-on=3',
          'npx nx-cloud record -- stylelint',
          'pnpm nx record -- pnpm test',
          'npx nx fix-ci',
        ]),
      },
      {
        'package.json': { scripts: { test: 'test ! -e BAD' } },
        'node_modules/.bin/stylelint': '#!/bin/sh\ntest ! -e UGLY',
      },
    ),
  );
  expect(Object.values(found.summaries).join()).not.toMatch(/nx/);
  expect([found.failing(), found.failing({ UGLY: '' }), found.failing({ BAD: '' })]).toEqual([
    [],
    ['lint'],
    ['test'],
  ]);
});
