import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { testWithSandbox, waitFor } from '@landq/testing';
import { glob } from 'tinyglobby';
import { runCli, story, World } from '../support';

const sandboxTest = testWithSandbox();

/** Starts the app on a fixed port, or uses the one that is there, as Playwright's `reuseExistingServer` does. */
const appTest = (folder) => `
const fs = require('fs');
const server = require('http').createServer((_, response) => response.end(fs.readFileSync('app')));
server.on('error', check).listen(38417, '127.0.0.1', check);
async function check() {
  fs.writeFileSync('${folder}/up-' + process.env.LANDQ_BUILD, '');
  const answer = await (await fetch('http://127.0.0.1:38417')).text();
  setInterval(() => fs.existsSync('${folder}/go') && process.exit(answer === 'works' && server.listening ? 0 : 1), 20);
}`;

const withApp = {
  files: { app: 'works' },
  prepare(world) {
    writeFileSync(join(world.folder, 'app-test.js'), appTest(world.folder));
    world.options.queue = { build: { command: `node '${world.folder}/app-test.js'`, sandbox: 'auto' } };
  },
};
const countUp = (world) => readdirSync(world.folder).filter((name) => name.startsWith('up-')).length;

sandboxTest(
  'builds that take the same port run side by side, and each tests its own server',
  story({ ...withApp }, async (world) => {
    const ids = [await world.land('a'), await world.land('b'), await world.land('c')];
    ids.push(await world.land('broken', { app: 'broken' }));
    await waitFor('all four to be up at once', () => countUp(world) >= 4);
    writeFileSync(join(world.folder, 'go'), '');
    expect(await world.outcomes(...ids)).toEqual(['landed', 'landed', 'landed', 'rejected: build-failed']);
  }),
);

/** The environment of a landq on a machine where this program cannot make namespaces. */
function forbidding(world, program) {
  const bin = join(world.folder, 'bin');
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, program), '#!/bin/sh\necho "No permissions" >&2; exit 1\n', { mode: 0o755 });
  // Stories that share a work folder would wait for each other's turns.
  return { PATH: `${bin}:${process.env.PATH}`, LANDQ_WORK_DIR: join(world.folder, 'checkouts') };
}

for (const [program, cause] of [
  ['bwrap', /bubblewrap cannot run here \(No permissions\)/],
  ['pasta', /pasta cannot run here \(No permissions\)/],
]) {
  sandboxTest(
    `where ${program} is forbidden, commands take turns, also across workers, and say why`,
    async () => {
      const world = await World.create({ files: withApp.files });
      try {
        withApp.prepare(world);
        world.options.env = forbidding(world, program);
        await world.start();
        await world.launch('build.2');
        const ids = [await world.land('a')];
        await waitFor('the first to be up', () => countUp(world) > 0);
        ids.push(await world.land('b'), await world.land('c'));
        for (const id of ids.slice(1)) {
          const { waitingOn } = await world.waitingOn(
            id,
            /one at a time, since .*"sandbox: off" lifts that\.$/,
          );
          expect(waitingOn).toMatch(cause);
        }
        expect(countUp(world)).toBe(1);
        writeFileSync(join(world.folder, 'go'), '');
        expect(await world.outcomes(...ids)).toEqual(['landed', 'landed', 'landed']);
        expect((await world.ci.builds()).map(({ detail }) => detail)).toEqual([null, null, null]);
      } finally {
        await world.destroy();
      }
    },
  );
}

test('with no bubblewrap, a command still has a new home and cannot push to origin, and strict refuses to start', async () => {
  const world = await World.create({ files: { 'test.sh': 'true' } });
  const env = { ...forbidding(world, 'bwrap'), HOME: join(world.folder, 'home') };
  mkdirSync(env.HOME);
  try {
    world.options = {
      env,
      queue: {
        build: { command: 'sh test.sh', sandbox: 'auto' },
        verify: { command: 'true', sandbox: 'auto' },
      },
    };
    await world.start();
    const tip = await world.repo.tip();
    const meddles = await world.land('meddles', {
      'test.sh': 'touch ~/litter; git push origin HEAD:main; exit 1',
    });
    expect([await world.outcomes(meddles), await world.repo.tip()]).toEqual([
      ['rejected: build-failed'],
      tip,
    ]);
    expect(await world.outcomes(await world.land('next', { 'test.sh': '[ ! -e ~/litter ]' }))).toEqual([
      'landed',
    ]);
    expect(readdirSync(env.HOME)).toEqual([]);

    expect(world.log.match(/one at a time, with no sandbox, since bubblewrap /g)).toHaveLength(1);
    const { stdout } = await runCli(['doctor', '--no-probe'], world.envFor('doctor'));
    expect(stdout.match(/warning +sandbox/g)).toHaveLength(1);
    await world.stop();

    world.options = { env, queue: { build: { command: 'true', sandbox: 'strict' } } };
    await expect(world.start()).rejects.toThrow(
      /exited with 2: .*"sandbox: strict" is set, but bubblewrap /s,
    );
  } finally {
    await world.destroy();
  }
});

test.each([
  ['the folder of the checkouts is emptied, and the tests then fail', '', 'cat README'],
  ['the folder of the checkouts is emptied, and the tests then find nothing wrong', '', 'true'],
  ['a cleaner has deleted one file of the checkout so far', 'README', 'cat README'],
])('a build runs again if %s', (_, file, command) =>
  story(
    {
      prepare(world) {
        world.options = {
          env: { LANDQ_WORK_DIR: join(world.folder, 'checkouts') },
          queue: {
            build: { command: `echo "$PWD" > '${world.folder}/pwd'; ${world.ci.command}; ${command}` },
          },
        };
      },
    },
    async (world) => {
      const a = await world.land('a');
      await world.ci.pidOf(await world.ci.running(a));
      const checkout = readFileSync(join(world.folder, 'pwd'), 'utf8').trim();
      const area = join(checkout, '../..');
      // The file is in the checkout's own folder, or in a layer that it shares.
      const doomed = file ? await glob(`**/repo/${file}`, { cwd: area, absolute: true }) : [join(area, '..')];
      for (const path of doomed) await rm(path, { recursive: true });
      world.ci.runFreely();
      expect(await world.outcomes(a)).toEqual(['landed']);
      expect((await world.ci.builds()).map(({ status }) => status)).toEqual(['lost', 'passed']);
    },
  )(),
);
