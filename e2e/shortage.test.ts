import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { story } from './support';

/** While the file exists, the system call that starts a process fails with `code`. The rest is Node's own handling. */
const failingSpawn = (file, code) => `
const { prototype } = require('node:child_process').ChildProcess;
const { spawn } = prototype;
prototype.spawn = function (options) {
  const handle = this._handle;
  const start = handle.spawn.bind(handle);
  if (require('node:fs').existsSync(${JSON.stringify(file)}))
    handle.spawn = (given) => {
      // A failed fork still opens the child's pipes, as this failed start does.
      start({ ...given, file: '/no/such/program' });
      return -require('node:os').constants.errno.${code};
    };
  return spawn.call(this, options);
};`;

const MORE_TRIES_THAN_A_DEAD_LETTER = 4;

test.each(['EAGAIN', 'ENOMEM', 'EMFILE'])(
  'while no process can start, for %s, the queue waits and then goes on',
  (code) => {
    function prepare(world) {
      const preload = join(world.folder, 'shortage.js');
      writeFileSync(preload, failingSpawn(join(world.folder, 'short'), code));
      world.options = { env: { NODE_OPTIONS: `--require ${preload}` } };
    }
    return story({ prepare }, async (world) => {
      const a = await world.land('a');
      const build = await world.ci.running(a);
      writeFileSync(join(world.folder, 'short'), '');
      await expect(world.land('b')).rejects.toMatchObject({ status: 503 });
      await world.ci.release(build);
      await waitFor('the landing to be tried again and again', async () =>
        (await world.messages()).some(({ attempts }) => attempts >= MORE_TRIES_THAN_A_DEAD_LETTER),
      );
      await world.waitingOn(a, new RegExp(`a fault to pass: spawn.* ${code}`));

      rmSync(join(world.folder, 'short'));
      world.ci.runFreely();
      expect(await world.outcomes(a, await world.submit('b'))).toEqual(['landed', 'landed']);
      expect((await world.messages()).filter(({ state }) => state === 'dead')).toEqual([]);
    })();
  },
);
