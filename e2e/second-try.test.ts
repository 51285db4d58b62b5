import { waitFor } from '@landq/testing';
import { GitHubStage } from './forge/github/stage';
import { CHECK, playsOn } from './forge/scene';
import { story } from './support';

// A change is rejected only if it failed, CI was then seen to work without it, and it failed again.

test(
  'a change whose one build meets an outage lands',
  story({}, async (world) => {
    await world.ci.pass(await world.land('first'));
    const a = await world.land('a');
    await world.ci.flake(a);
    world.ci.runFreely();
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

test(
  'with retries, an outage that fails a build and its rerun rejects nobody',
  story({ queue: { build: { retries: 1 } } }, async (world) => {
    await world.ci.pass(await world.land('first'));
    const [a, b] = [await world.land('a'), await world.land('b')];
    for (const id of [a, a, b, b]) await world.ci.flake(id, { onTopOf: [] });
    world.ci.runFreely();
    expect(await world.outcomes(a, b)).toEqual(['landed', 'landed']);
  }),
);

test(
  "a try that failed in an outage is not its change's first failure",
  story({}, async (world) => {
    const first = await world.land('first');
    await world.ci.pass(first);
    await world.ended(first);
    await world.repo.commit('a', { 'a.txt': '' });
    const tried = world.cli('try', 'a', '--wait');
    await world.ci.flake(null);
    expect(await tried).toMatchObject({ code: 1 });

    const a = await world.submit('a');
    await world.ci.flake(a);
    world.ci.runFreely();
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

/** Plays the forge's CI until every request has ended. `stateOf` gives nothing for a check that never starts. */
const playChecks = ({ world, stage }, stateOf) =>
  waitFor('every request to end', async () => {
    for (const { headSha, requests } of (await world.api.builds({ status: 'running' })).items) {
      const state = stateOf(requests);
      if (state) await stage.check(headSha, CHECK, state);
    }
    return (await world.api.read()).inFlight === 0;
  });

test.each([
  ['hangs its job', 'cancelled', {}, /gave no verdict on the target .*"ci\/test" was cancelled/],
  ['breaks its workflow', undefined, { startTimeout: '2s' }, /gave no verdict .*"ci\/test" did not start/],
])('a change that %s is rejected with that cause, and those behind it land', (_, state, more, cause) =>
  playsOn(GitHubStage.create)({ queue: { build: { checks: [CHECK], ...more } } }, async (scene) => {
    const { world } = scene;
    const [bad, good] = [await world.land('bad'), await world.land('good')];
    await playChecks(scene, (requests) => (requests.includes(bad) ? state : 'passed'));

    expect(await world.outcomes(bad, good)).toEqual(['rejected: build-failed', 'landed']);
    expect((await world.api.request(bad)).reason.message).toMatch(cause);
  })(),
);

const REFUSES_SECRETS = `
while read old new ref; do
  [ -z "$TEST_PUSH" ] && git cat-file -e "$new:secret" 2>/dev/null && { echo 'it holds a secret' >&2; exit 1; }
done
exit 0
`;

test(
  "a change whose push the remote refuses is rejected with the remote's words, once another has landed",
  story({}, async (world) => {
    await world.repo.setHook('pre-receive', REFUSES_SECRETS);
    const [bad, good] = [await world.land('bad', { secret: '' }), await world.land('good')];
    await world.ci.pass(bad);
    await world.waitingOn(bad, /accept another change before its push, which it refused: "it holds a secret/);
    world.ci.runFreely();

    expect(await world.outcomes(bad, good)).toEqual(['rejected: invalid', 'landed']);
    expect((await world.api.request(bad)).reason.message).toMatch(/accepts others: "it holds a secret/);
    expect(await world.repo.log()).toEqual(['good']);
  }),
);

const passExternally = (world, what, isDone) =>
  waitFor(what, async () => {
    for (const { id } of (await world.api.builds({ status: 'running,stopping' })).items)
      await world.api.report(id, { status: 'passed' });
    return isDone();
  });
const isIdle = async (world) => (await world.api.read()).inFlight === 0;

test(
  "a change whose candidate branch the remote refuses is rejected with the remote's words",
  story({ queue: { build: { external: true } } }, async (world) => {
    await world.repo.setHook('pre-receive', REFUSES_SECRETS);
    const [bad, good] = [await world.land('bad', { secret: '' }), await world.land('good')];
    await passExternally(world, 'both to end', () => isIdle(world));

    expect(await world.outcomes(bad, good)).toEqual(['rejected: build-failed', 'landed']);
    expect((await world.api.request(bad)).reason.message).toMatch(/refused the branch .*it holds a secret/);
  }),
);

test(
  "a remote that refuses all of landq's commits gets nobody rejected",
  story({ queue: { build: { external: true } } }, async (world) => {
    const newCommits = 'git rev-list "$new" --not --all 2>/dev/null';
    await world.repo.setHook(
      'pre-receive',
      `read old new ref; [ -n "$TEST_PUSH" ] || [ -z "$(${newCommits})" ] || { echo unsigned >&2; exit 1; }`,
    );
    const a = await world.land('a');
    await passExternally(world, 'the bare target to be refused too', async () =>
      (await world.api.builds({ status: 'lost' })).items.some(
        ({ requests, inPlay }) => inPlay && requests.length === 0,
      ),
    );
    await world.waitingOn(a, /CI to give a verdict: .*refused the branch .*unsigned/);

    await world.repo.setHook('pre-receive', 'exit 0');
    await passExternally(world, 'it to end', () => isIdle(world));
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);
