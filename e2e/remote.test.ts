import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { story } from './support';

test(
  'a refused push holds the line in order, quotes the remote, and can be cancelled',
  story({}, async (world) => {
    world.pushes.refuse('the branch is frozen');
    world.ci.runFreely();
    const [a, b, c] = [await world.land('a'), await world.land('b'), await world.land('c')];
    await world.waitingOn(a, /its push, which it refused: "the branch is frozen/);
    await world.waitingOn(b, /the push of main\/1, which it refused/);

    await world.api.cancel(a);
    await world.waitingOn(b, /its push, which it refused/);
    world.pushes.allow();

    expect(await world.outcomes(a, b, c)).toEqual(['cancelled', 'landed', 'landed']);
    expect(await world.repo.log()).toEqual(['b', 'c']);
  }),
);

test(
  'a push with no answer is repeated until it is settled, and no cancel comes before that',
  story({ queue: { remoteTimeout: '2s' } }, async (world) => {
    world.ci.runFreely();
    world.pushes.hold();
    const a = await world.land('a');
    await world.waitingOn(a, /the push has no answer yet/);
    expect((await world.api.cancel(a)).status).toBe('landing');

    world.pushes.allow();
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await world.repo.log()).toEqual(['a']);
  }),
);

test(
  'a target that is rewound under a passed build is not moved back',
  story({}, async (world) => {
    const start = await world.repo.tip();
    await world.repo.commit('main', { 'mistake.txt': '' }, { message: 'mistake' });
    const a = await world.land('a', undefined, { from: start });
    await world.ci.running(a);
    await world.repo.checkOut(start);
    await world.repo.push('main');

    world.ci.runFreely();
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await world.repo.log()).toEqual(['a']);
  }),
);

async function requireSignatures(world) {
  const [key, signers] = [join(world.folder, 'key'), join(world.folder, 'signers')];
  execFileSync('ssh-keygen', ['-q', '-t', 'ecdsa', '-N', '', '-f', key]);
  writeFileSync(signers, `* ${readFileSync(`${key}.pub`, 'utf8')}`);
  await world.repo.onRemote('config', 'gpg.ssh.allowedSignersFile', signers);
  await world.repo.setHook(
    'update',
    '[ -n "$TEST_PUSH" ] || git rev-list --first-parent $2..$3 | xargs git verify-commit || { echo unsigned; exit 1; }',
  );
  world.options.queue = { sign: { key: 'key' } };
}

test(
  'where the remote accepts only signed commits, landq signs what it creates',
  story({ separate: true, prepare: requireSignatures }, async (world) => {
    const ids = [];
    for (const strategy of ['squash', 'rebase', 'merge'])
      ids.push(await world.land(strategy, undefined, { strategy }));
    const tested = await world.ci.running(ids[2], { onTopOf: ids.slice(0, 2) });
    world.ci.runFreely();

    expect(await world.outcomes(...ids)).toEqual(['landed', 'landed', 'landed']);
    expect(await world.repo.onRemote('log', '--first-parent', '-3', '--format=%G?')).toBe('G\nG\nG');
    // An ECDSA signature differs each time, and runway has a disk of its own.
    expect(await world.repo.tip()).toBe(tested.headSha);
  }),
);

test(
  "a password in the remote's URL reaches no answer and no log",
  story({ env: { LANDQ_LOG_LEVEL: 'trace' } }, async (world) => {
    const a = await world.land('a');
    await world.ci.running(a);
    await world.stop();
    // The stopped landq's port is now closed, so this remote cannot be reached.
    world.options.queue = { repo: `${world.api.connection.url.replace('//', '//bot:hunter2@')}/shop.git` };
    await world.start();
    world.ci.runFreely();

    const { waitingOn } = await world.waitingOn(a, /cannot be read/);
    const refusal = await world.submit('a').catch(({ message }) => message);
    await waitFor('the fault to be logged', () => world.log.includes('cannot be read'));
    expect([waitingOn, refusal, world.log].join()).not.toMatch(/hunter2|token-of-the-tests/);
    await world.stop();
    world.options.queue = {};
    await world.start();
  }),
);
