import { checkGate } from './gate';

// A commit is written as its version of each scope, as in `web1 api0`.
const differing = (a, b) =>
  a
    .split(' ')
    .filter((part) => !b.includes(part))
    .map((part) => part.slice(0, -1));
const differenceOf = (a, b) => (a === b ? 'same tree' : differing(a, b));
const trees = {
  async between(from, to) {
    const scopes = differing(from, to);
    return from === to ? 'same tree' : { scopes, listed: scopes.includes('*') ? ['api', 'web'] : undefined };
  },
  sinceJob: async (job, commit) => differenceOf(job.tested, commit),
};
const passed = (n, tested, batches, covers, vouched = batches.slice(-1)) => ({
  n,
  build: n,
  tested,
  batches,
  covers,
  vouched,
  passed: true,
});
const step = (commit, ...batches) => batches.map((batch) => ({ batch, commit }));
async function gateWith(rules, oldTip, steps, evidence) {
  const { jobs, ...verdict } = await checkGate(oldTip, steps, { rules, evidence, trees });
  return { ...verdict, builds: jobs?.map(({ build }) => build) };
}
const gate = (oldTip, steps, ...evidence) => gateWith(undefined, oldTip, steps, evidence);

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
      missing: ['*'],
    });
  });

  test('does not on builds that name their scopes, since those leave out scopes that have no name yet', async () => {
    const named = passed(6, 'web1 api0 *1', [1], ['web', 'api']);
    expect(await gate('web1 api0 *0', [step('web1 api0 *1', 1)], named)).toMatchObject({ open: false });
  });
});

describe('with jobs', () => {
  const rules = [
    { name: 'lint', reads: 'tree' },
    { name: 'test', reads: 'each-scope' },
    { name: 'e2e', reads: ['web'], shards: 2 },
  ];
  const job = (n, tested, spec, more) => ({ ...passed(n, tested, [1], []), spec, ...more });
  const all = (tested) => [
    job(1, tested, { name: 'lint' }),
    job(2, tested, { name: 'test', scope: 'web' }),
    job(3, tested, { name: 'e2e', shard: 1 }),
    job(4, tested, { name: 'e2e', shard: 2 }),
  ];
  const landing = (oldTip, commit, evidence) => gateWith(rules, oldTip, [step(commit, 1)], evidence);

  test('it needs a pass of every job that reads the change, and of every shard', async () => {
    const jobs = all('web1 api0');
    expect(await landing('web0 api0', 'web1 api0', jobs)).toMatchObject({ open: true, builds: [1, 2, 3, 4] });
    for (const absent of jobs) {
      const rest = jobs.filter((other) => other !== absent);
      expect(await landing('web0 api0', 'web1 api0', rest)).toMatchObject({
        why: expect.stringContaining(absent.spec.name),
      });
    }
  });

  test('a move in another scope voids only the job on the whole tree', async () => {
    expect(await landing('web0 api7', 'web1 api7', all('web1 api0'))).toMatchObject({
      why: 'no passed build ran lint as it would land',
    });
    const again = job(5, 'web1 api7', { name: 'lint' });
    expect(await landing('web0 api7', 'web1 api7', [...all('web1 api0'), again])).toMatchObject({
      builds: [2, 3, 4, 5],
    });
  });

  test('a change to everything needs a job for each listed scope, or one for them all', async () => {
    const [before, after] = ['web0 api0 *0', 'web0 api0 *1'];
    expect(await landing(before, after, all(after))).toMatchObject({ open: false, missing: ['api'] });
    for (const scope of ['api', '*'])
      expect(
        await landing(before, after, [...all(after), job(5, after, { name: 'test', scope })]),
      ).toMatchObject({ open: true });
  });

  test('each job must have had the change in its base..head', async () => {
    const [lint, ...rest] = all('web1 api0');
    expect(await landing('web0 api0', 'web1 api0', [{ ...lint, vouched: [2] }, ...rest])).toMatchObject({
      why: 'no passed build vouches for it',
    });
  });

  test('a failure of a job on the content that it reads cancels its pass', async () => {
    const failure = job(9, 'web1 api5', { name: 'test', scope: 'web' }, { passed: false });
    expect(await landing('web0 api0', 'web1 api0', [...all('web1 api0'), failure])).toMatchObject({
      why: 'build 9 failed on the same content',
    });
  });

  test('a change that no job reads needs them all', async () => {
    const onlyWeb = (evidence) =>
      gateWith([{ name: 'web', reads: ['web'] }], 'web0 api0', [step('web0 api1', 1)], evidence);
    expect(await onlyWeb([])).toMatchObject({ open: false });
    expect(await onlyWeb([job(1, 'web0 api1', { name: 'web' })])).toMatchObject({ open: true });
  });
});
