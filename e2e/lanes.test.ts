import { insertJobs } from '@landq/storage';
import { story, type World } from './support';

const paths = { web: ['web/**', 'ui/**'], api: ['api/**', 'ui/**'] };
const files = { 'web/index': '', 'api/index': '', 'ui/index': '' };

const pathsBuilt = async (world: World): Promise<string[][]> =>
  (await world.ci.builds()).map(({ requests }) => requests);

/** Makes the history that a queue with slow and quick scopes would have. Its jobs have numbers below 1. */
async function rememberBuildSec(world: World, lengths: Record<string, number>): Promise<void> {
  const endedAt = Date.now();
  const past = { queue: 'main', kind: 'build', build: 0, status: 'passed', standing: 'retired', repeats: {} };
  const jobs = Object.entries(lengths)
    .flatMap((entry) => Array(10).fill(entry))
    .map(([scopes, sec], at) => ({
      ...{ ...past, n: -1 - at, covers: scopes.split(','), batches: [], vouches: 0, targetVersion: 0 },
      ...{ createdAt: endedAt, startedAt: endedAt - sec * 1000, endedAt },
    }));
  await insertJobs(world.store.db, jobs);
}

test(
  'changes in different scopes neither wait for nor restart one another',
  story({ queue: { scopes: { paths } }, files }, async (world) => {
    await rememberBuildSec(world, { web: 600, api: 600, 'api,web': 6000 });
    const web = await world.land('web', { 'web/page': '' });
    const broken = await world.land('broken', { 'api/BAD': '' });
    await world.ci.fail(broken, { onTopOf: [] });
    // No build has passed on a new queue's target yet.
    await world.ci.confirmFailure(broken);
    await world.ended(broken);
    const api = await world.land('api', { 'api/route': '' });
    expect(await world.ci.pass(api, { onTopOf: [] })).toMatchObject({ scopes: ['api'] });
    expect(await world.outcomes(broken, api)).toEqual(['rejected: build-failed', 'landed']);

    const ui = await world.land('ui', { 'ui/button': '' });
    await world.ci.pass(ui, { onTopOf: [web] });
    await world.waitingOn(ui, /Its build passed/);
    const { stdout } = await world.cli('status', ui);
    expect(stdout).toContain(`whether ${web} lands, since both affect web.`);

    await world.ci.pass(web, { onTopOf: [] });
    expect(await world.outcomes(web, ui)).toEqual(['landed', 'landed']);
    expect(await world.repo.log()).toEqual(['api', 'web', 'ui']);
    expect(await pathsBuilt(world)).toEqual([[web], [broken], [], [broken], [api], [web, ui]]);
  }),
);

const TOP_FOLDERS = `awk -F/ '{ print (NF > 1 ? $1 : "*") }'\n`;

test(
  'a scope command comes from the target, so a change cannot narrow its own scopes',
  story(
    {
      queue: { scopes: { command: 'sh tools/affected.sh' } },
      files: { ...files, 'tools/affected.sh': TOP_FOLDERS },
    },
    async (world) => {
      const web = await world.land('web', { 'web/page': '' });
      const api = await world.land('api', { 'api/route': '' });
      const sly = await world.land('sly', { 'tools/affected.sh': 'echo api\n', 'web/BAD': '' });

      expect(await world.ci.fail(sly, { onTopOf: [web, api] })).toMatchObject({ scopes: ['*'] });
      expect(await world.ci.pass(api, { onTopOf: [] })).toMatchObject({ scopes: ['api'] });
      await world.ended(api);
      expect(await world.ci.pass(web, { onTopOf: [] })).toMatchObject({ scopes: ['web'] });
      world.ci.runFreely();

      expect(await world.outcomes(web, api, sly)).toEqual(['landed', 'landed', 'rejected: build-failed']);
      expect(await world.repo.log()).toEqual(['api', 'web']);
    },
  ),
);

test(
  'a short change overtakes a slow one, which is not built again, and each has an expected time',
  story({ queue: { scopes: { paths } }, files }, async (world) => {
    await rememberBuildSec(world, { web: 120, 'api,web': 7200 });
    const slow = await world.land('slow', { 'ui/button': '' });
    const short = await world.land('short', { 'web/page': '' });
    await world.ci.running(short, { onTopOf: [] });

    const minutesLeft = async (id: string): Promise<number> => {
      const { expectedAt } = await world.until(id, 'to have a time', (request) => request.expectedAt);
      return (new Date(String(expectedAt)).getTime() - Date.now()) / 60_000;
    };
    expect(await minutesLeft(slow)).toBeCloseTo(120, -1);
    expect(await minutesLeft(short)).toBeLessThanOrEqual(2);
    expect((await world.cli('status', slow)).stdout).toMatch(/expected +to land in about/);

    await world.ci.pass(short, { onTopOf: [] });
    await world.ci.pass(short, { onTopOf: [slow] });
    await world.ended(short);
    expect(await world.repo.log()).toEqual(['short']);

    await world.ci.pass(slow, { onTopOf: [] });
    expect(await world.outcomes(slow, short)).toEqual(['landed', 'landed']);
    expect(await world.repo.log()).toEqual(['short', 'slow']);
    expect(await pathsBuilt(world)).toHaveLength(3);
  }),
);

test(
  'in a new queue, a short change overtakes one that affects everything, which is not built again',
  story({ queue: { scopes: { paths } }, files }, async (world) => {
    const wide = await world.land('wide', { 'top-level': '' });
    const short = await world.land('short', { 'web/page': '' });
    expect(await world.until(short, 'to have a time', ({ expectedAt }) => expectedAt)).toMatchObject({
      expectedIsGuess: true,
    });
    expect((await world.cli('status', short)).stdout).toContain('(a guess)');
    expect(await world.ci.pass(short, { onTopOf: [wide] })).toMatchObject({ scopes: ['web'] });

    // No event follows. The planner looks again by itself, as the wide build outruns its estimate.
    await world.ci.pass(short, { onTopOf: [] });
    expect(await world.outcomes(short)).toEqual(['landed']);
    expect(await world.api.request(wide)).toMatchObject({ expectedAt: null });

    await world.ci.pass(wide, { onTopOf: [] });
    expect((await world.ended(wide)).receipt.builds).toEqual([1, 2]);
    expect(await world.repo.log()).toEqual(['short', 'wide']);
    expect(await pathsBuilt(world)).toHaveLength(3);
  }),
);

test(
  'a change with priority takes the next free slots and lands first',
  story({ queue: { buildBudget: 2 } }, async (world) => {
    const [a, b, c] = [await world.land('a'), await world.land('b'), await world.land('c')];
    const urgent = await world.land('urgent', undefined, { priority: 5 });
    await world.waitingOn(urgent, /build slots/);

    await world.ci.pass(a);
    await world.ended(a);
    await world.ci.pass(urgent, { onTopOf: [a, b] });
    await world.ci.pass(urgent, { onTopOf: [] });
    await world.ended(urgent);
    world.ci.runFreely();

    expect(await world.outcomes(a, b, c, urgent)).toEqual(['landed', 'landed', 'landed', 'landed']);
    expect(await world.repo.log()).toEqual(['a', 'urgent', 'b', 'c']);
  }),
);

test(
  'a change with priority goes ahead of a long line',
  story({ queue: { buildBudget: 1 } }, async (world) => {
    const names = Array.from({ length: 40 }, (_, index) => `change-${index + 1}`);
    await world.repo.branchAll(Object.fromEntries(names.map((name) => [name, { [name]: '' }])));
    const ids: string[] = [];
    for (const name of names) ids.push((await world.api.submit({ changes: [name] })).id);
    await world.ci.running(ids[0]);
    const urgent = await world.land('urgent', undefined, { priority: 1 });
    await world.waitingOn(urgent, /build slot/);

    await world.ci.pass(ids[0]);
    await world.ci.pass(urgent);
    await world.ci.pass(ids[1]);
    await world.ended(ids[1]);
    expect(await world.repo.log()).toEqual(['change-1', 'urgent', 'change-2']);
    for (const id of ids.slice(2).toReversed()) await world.api.cancel(id);
  }),
);

test(
  '16 changes with one broken take fewer than 16 builds on a budget of 2',
  story({ queue: { buildBudget: 2, maxChangesPerBuild: 8 } }, async (world) => {
    const names = Array.from({ length: 16 }, (_, index) => `change-${index + 1}`);
    const ids: string[] = [];
    for (const name of names)
      ids.push(await world.land(name, name === 'change-11' ? { BAD: '' } : undefined));
    await world.quiet('build');
    world.ci.runFreely();

    expect(await world.outcomes(...ids)).toEqual(
      names.map((name) => (name === 'change-11' ? 'rejected: build-failed' : 'landed')),
    );
    expect(await world.repo.log()).toEqual(names.filter((name) => name !== 'change-11'));
    expect((await world.ci.builds()).length).toBeLessThan(16);
  }),
);

test(
  'a tree that has passed is not built again',
  story({}, async (world) => {
    const a = await world.land('a');
    const b = await world.land('b');
    const first = await world.ci.pass(b, { onTopOf: [a] });
    await world.cli('cancel', b);
    await world.ended(b);

    // CI is held, so only a build that never runs can pass.
    const again = await world.submit('b');
    await world.waitingOn(again, /Its build passed/);
    await world.ci.pass(a);

    expect(await world.outcomes(a, b, again)).toEqual(['landed', 'cancelled', 'landed']);
    const reused = (await world.ci.builds()).find(({ requests }) => requests.at(-1) === again);
    expect(reused?.detail).toBe(`the same tree passed in build ${first.id}`);
  }),
);
