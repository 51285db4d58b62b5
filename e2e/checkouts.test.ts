import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from '@landq/git';
import { TestRepo, testWith, testWithSandbox, waitFor } from '@landq/testing';
import { story } from './support';

const sandboxTest = testWithSandbox();
const lfsTest = testWith('git-lfs', 'git lfs version');

const logOf = async (world, request) => {
  const [build] = (await world.ci.builds()).filter(({ requests }) => requests.at(-1) === request);
  return (await world.api.call(`/builds/${build.id}/log`)).text.trim();
};

test(
  "a build finds no package above landq's data folder, and nothing that an earlier build did",
  story(
    {
      files: { 'app/test.sh': 'true', 'lib/test.sh': 'true' },
      queue: {
        build: {
          sandbox: 'off',
          command: 'git branch base "$LANDQ_BASE_SHA" && for t in */test.sh; do sh $t || exit 1; done',
        },
      },
      prepare(world) {
        mkdirSync(join(world.folder, 'node_modules/left-pad'), { recursive: true });
        writeFileSync(join(world.folder, 'node_modules/left-pad/index.js'), '');
      },
    },
    async (world) => {
      const outcomeOf = async (name, files) => (await world.outcomes(await world.land(name, files)))[0];
      expect(await outcomeOf('first')).toBe('landed');
      expect(await outcomeOf('second')).toBe('landed');
      expect(await outcomeOf('undeclared', { 'app/test.sh': `'${process.execPath}' -r left-pad -e 0` })).toBe(
        'rejected: build-failed',
      );
      expect(await outcomeOf('sparse', { 'app/test.sh': 'git sparse-checkout set app; exit 1' })).toBe(
        'rejected: build-failed',
      );
      expect(await outcomeOf('broken', { 'lib/test.sh': 'exit 1' })).toBe('rejected: build-failed');
    },
  ),
);

test(
  'a build outlives the clone, and its checkout is removed afterwards',
  story(
    {
      prepare(world) {
        const command = `${world.ci.command} && git diff --stat "$LANDQ_BASE_SHA" HEAD >/dev/null && pwd`;
        world.options = { queue: { build: { command } } };
      },
    },
    async (world) => {
      const a = await world.land('a');
      await world.ci.pidOf(await world.ci.running(a));
      await rm(join(world.folder, 'data/up/clones'), { recursive: true });
      world.ci.runFreely();
      expect(await world.outcomes(a)).toEqual(['landed']);

      const checkout = (await logOf(world, a)).split('\n').at(-1);
      expect(checkout).toMatch(/^\/.*repo$/);
      await waitFor('the checkout to be removed', () => !existsSync(checkout));
    },
  ),
);

test(
  'a build takes its version from a tag that was pushed just before its change',
  story({ queue: { build: { command: 'git describe --tags --abbrev=0' } } }, async (world) => {
    for (const version of ['v1', 'v2']) {
      await world.repo.onRemote('tag', version, 'main');
      const request = await world.land(`after-${version}`);
      expect([await world.outcomes(request), await logOf(world, request)]).toEqual([['landed'], version]);
    }
  }),
);

test(
  'a build that renames a tracked folder lands, and is never recorded as failed',
  story({ files: { 'lib/a': '' }, queue: { build: { command: 'git mv lib moved' } } }, async (world) => {
    const a = await world.land('a');
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect((await world.api.buildsFor(a)).map(({ status }) => status)).not.toContain('failed');
  }),
);

test(
  'submodules are checked out from a relative URL, and a set-up feeds builds and validations',
  story(
    {
      queue: {
        build: {
          submodules: true,
          setup: {
            command: 'echo installing; grep -q good lock && cp lock installed',
            key: ['./lock'],
            keep: ['installed'],
          },
          command: 'cat library/README installed',
        },
        verify: {
          command: 'git -c protocol.file.allow=always submodule update --init && cat library/README',
        },
      },
      files: { lock: 'good' },
      async prepare({ folder, repo }) {
        await TestRepo.create(join(folder, 'library'));
        await repo.git(
          '-c',
          'protocol.file.allow=always',
          'submodule',
          '--quiet',
          'add',
          '../library/remote.git',
          'library',
        );
        await repo.commitHere({});
        await repo.push('main');
      },
    },
    async (world) => {
      const a = await world.land('a');
      await world.ended(a);
      const b = await world.land('b');
      expect(await world.outcomes(a, b)).toEqual(['landed', 'landed']);
      expect(await logOf(world, a)).toMatch(/installing\nstart\ngood$/);
      expect(await logOf(world, b)).not.toContain('installing');

      const { reason } = await world.ended(await world.land('bad', { lock: 'broken' }));
      expect(reason.message).toMatch(/\(set-up: exit 1\)[^]*installing$/);
      const tip = await world.repo.tip();
      await waitFor('the tip to be green', async () => (await world.api.call('/green')).sha === tip);
    },
  ),
);

lfsTest(
  'LFS files are pointers unless they are asked for, with or without git-lfs on the machine',
  story(
    {
      queue: { build: { command: 'head -n 1 big.bin' } },
      async prepare({ folder, repo }) {
        await repo.git('lfs', 'install', '--local', '--skip-repo');
        await repo.commitHere({
          '.gitattributes': '*.bin filter=lfs -text\n',
          'big.bin': 'the real content\n',
        });
        await repo.git('lfs', 'push', '--all', 'origin', 'HEAD');
        await repo.push('main');
        // This is what an uninstalled git-lfs leaves in a user's config.
        await git(['config', '--file', join(folder, 'gitconfig'), 'filter.lfs.process', 'no-such-program']);
        await git(['config', '--file', join(folder, 'gitconfig'), 'filter.lfs.required', 'true']);
      },
    },
    async (world) => {
      async function logWith(name, options) {
        await world.stop();
        world.options = options;
        await world.start();
        const request = await world.land(name);
        expect(await world.outcomes(request)).toEqual(['landed']);
        return logOf(world, request);
      }
      const build = { command: 'head -n 1 big.bin' };
      expect(await logWith('a', { queue: { build } })).toMatch(/^version https/);
      expect(
        await logWith('b', { queue: { build }, env: { GIT_CONFIG_GLOBAL: join(world.folder, 'gitconfig') } }),
      ).toMatch(/^version https/);
      expect(await logWith('c', { queue: { build: { ...build, lfs: true } } })).toMatch(/the real content$/);
      expect(
        await logWith('d', { queue: { build: { command: `git lfs pull && ${build.command}` } } }),
      ).toMatch(/the real content$/);
    },
  ),
);

sandboxTest(
  "by default a build cannot read the data folder or the config, or reach the servers' sockets",
  story(
    {
      prepare(world) {
        const { mysqlUrl, redisUrl } = world.store;
        const sockets = [
          new URL(mysqlUrl).searchParams.get('socketPath'),
          new URL(redisUrl).searchParams.get('path'),
        ];
        const checks = sockets.filter(Boolean).map((socket) => `[ -S '${socket}' ] && echo socket;`);
        const command = `ls '${world.folder}/data/up'; cat '${world.configFile}' 2>/dev/null; ${checks.join(' ')} echo done`;
        world.options = { queue: { build: { command } } };
      },
    },
    async (world) => {
      const a = await world.land('a');
      expect([await world.outcomes(a), await logOf(world, a)]).toEqual([['landed'], 'done']);
      expect(readdirSync(join(world.folder, 'data/up'))).toContain('clones');
    },
  ),
);
