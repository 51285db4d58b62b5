import { checkGate } from './gate';

// A commit is written as its version of each scope, as in `web1 api0`.
const differing = (a, b) =>
  a
    .split(' ')
    .filter((part) => !b.includes(part))
    .map((part) => part.slice(0, -1));
const trees = {
  between: async (from, to) => differing(from, to),
  sinceBuild: async (build, commit) => differing(build.tested, commit),
};
const passed = (n, tested, batches, covers, vouched = batches.slice(-1)) => ({
  n,
  tested,
  batches,
  covers,
  vouched,
  passed: true,
});
const step = (commit, ...batches) => ({ commit, batches });
const gate = (oldTip, steps, ...evidence) => checkGate(oldTip, steps, evidence, trees);

test('it opens for the tree that passed, and names the build', async () => {
  const verdict = await gate('web0 api0', [step('web1 api0', 1)], passed(5, 'web1 api0', [1], ['web']));
  expect(verdict).toEqual({ open: true, scopes: ['web'], builds: [5] });
});

test('it opens where the tree differs only in scopes that the landing leaves alone', async () => {
  const verdict = await gate('web0 api7', [step('web1 api7', 1)], passed(5, 'web1 api0', [1], ['web']));
  expect(verdict.open).toBe(true);
});

test('it stays closed where the tested tree differs in an affected scope', async () => {
  const verdict = await gate('web2 api0', [step('web3 api0', 1)], passed(5, 'web1 api0', [1], ['web']));
  expect(verdict).toMatchObject({ open: false, missing: ['web'] });
});

test('it names the scopes that no build covered', async () => {
  const verdict = await gate('web0 api0', [step('web1 api1', 1)], passed(5, 'web1 api1', [1], ['web']));
  expect(verdict).toMatchObject({ open: false, batches: [1], missing: ['api'] });
});

test('a batch must lie in base..head of a passed build', async () => {
  const shared = [step('web2', 1, 2)];
  expect(await gate('web0', shared, passed(5, 'web2', [1, 2], ['web'], [2]))).toMatchObject({ open: false });
  expect(await gate('web0', shared, passed(5, 'web2', [1, 2], ['web'], [1, 2]))).toMatchObject({
    open: true,
  });
});

test("it holds at each batch's own commit", async () => {
  const verdict = await gate(
    'web0',
    [step('web1', 1), step('web2', 2)],
    passed(5, 'web2', [1, 2], ['web'], [1, 2]),
  );
  expect(verdict).toMatchObject({ open: false, batches: [1] });
});

test('a failure on the same content cancels a pass, and one on other content does not', async () => {
  const pass = passed(5, 'web1', [1], ['web']);
  const failure = (tested) => ({ ...passed(6, tested, [1], ['web']), passed: false });
  expect(await gate('web0', [step('web1', 1)], pass, failure('web1'))).toMatchObject({
    why: 'build 6 failed on the same content',
  });
  expect(await gate('web0', [step('web1', 1)], pass, failure('web9'))).toMatchObject({ open: true });
});

describe('a change to everything that was overtaken in web', () => {
  const wide = passed(5, 'web0 api0 *1', [1], ['*']);
  const landing = (commit, ...others) => gate('web1 api0 *0', [step(commit, 1)], wide, ...others);

  test('lands if web has passed with both changes', async () => {
    const verdict = await landing('web1 api0 *1', passed(6, 'web1 api0 *1', [1, 2], ['web']));
    expect(verdict).toEqual({ open: true, scopes: ['*'], builds: [5, 6] });
  });

  test('does not if web has not, if it passed on other content, or if another scope differs too', async () => {
    const closed = { open: false, missing: ['*'] };
    expect(await landing('web1 api0 *1')).toMatchObject(closed);
    expect(await landing('web1 api0 *1', passed(6, 'web2 api0 *1', [1, 2], ['web']))).toMatchObject(closed);
    expect(await landing('web1 api1 *1', passed(6, 'web1 api1 *1', [1, 2], ['web']))).toMatchObject({
      missing: ['api', '*'],
    });
  });

  test('does not on builds that name their scopes, since those leave out scopes that have no name yet', async () => {
    const named = passed(6, 'web1 api0 *1', [1], ['web', 'api']);
    expect(await gate('web1 api0 *0', [step('web1 api0 *1', 1)], named)).toMatchObject({ open: false });
  });
});
