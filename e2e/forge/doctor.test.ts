import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { runCli, World } from '../support';

let world: World;
beforeEach(async () => void (world = await World.create()));
afterEach(() => world.destroy());

async function doctor(queue, ...args) {
  world.options.queue = queue;
  await world.writeConfig();
  return runCli(['doctor', '--config', world.configFile, ...args]);
}

test('with git alone, doctor checks the remote, the target and the right to push, and leaves nothing behind', async () => {
  const before = await world.repo.onRemote('for-each-ref');
  expect(await doctor({})).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/ok +push[^]*No problems found/),
  });
  expect(await world.repo.onRemote('for-each-ref')).toBe(before);

  for (const [queue, said] of [
    [{ repo: join(world.folder, 'missing.git') }, /problem +remote .*\n +Fix: Check "repo"/],
    [{ target: 'mian' }, /no branch mian.\n +Fix: .*such as main/],
    [{ repo: world.repo.work }, /main is checked out in .*\n +Fix: Use a bare repository/],
  ]) {
    expect(await doctor(queue, '--no-probe')).toMatchObject({ code: 1, stdout: expect.stringMatching(said) });
  }
  expect(await doctor({ bulidBudget: 2 })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('buildBudget'),
  });
});

test('a remote that accepts only signed commits is found out before CI is spent', async () => {
  const signedOnly =
    '[ -z "$(echo $3 | tr -d 0)" ] || git cat-file commit $3 | grep -q ^gpgsig || { echo "commits must be signed"; exit 1; }';
  await world.repo.setHook('update', signedOnly);
  expect(await doctor({})).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/problem +signing .*must be signed.*\n +Fix: .*sign:/),
  });

  expect((await doctor({ sign: { key: 'key' } })).stdout).toMatch(/problem +signing .*cannot be signed/);
  const key = join(world.folder, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  expect((await doctor({ sign: { key } })).code).toBe(0);

  // A rule on the target alone does not stop the probe's push, so doctor must infer it from the history.
  await world.repo.setHook('update', `[ $1 != refs/heads/main ] || ${signedOnly}`);
  await world.repo.git('-c', 'gpg.format=ssh', 'commit', '--quiet', '--amend', '--no-edit', `-S${key}`);
  await world.repo.push('main');
  expect((await doctor({})).stdout).toMatch(/warning +signing +The latest commits on main are all signed/);
});
