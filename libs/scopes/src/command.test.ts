import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ScratchRepo } from './scratch-repo';

let repo, target, diff;
const SCRIPT = 'echo run >> "$SCRATCH/runs"; echo chatter >&2; cut -d/ -f1';

beforeEach(async () => {
  repo = new ScratchRepo();
  target = await repo.commit({ 'tools/affected.sh': SCRIPT, 'web/a': 'a' });
  diff = await diffOf({ 'web/a': null, 'api/$(touch x) a': 'a' });
});
afterEach(() => repo.remove());

const diffOf = async (files) => ({ target, from: target, to: await repo.commit(files, target) });
const runs = () => readFileSync(join(repo.root, 'runs'), 'utf8').trim().split('\n').length;

test('the command maps changed paths to scopes, once for each diff and target', async () => {
  const analyser = repo.analyser({ command: 'sh tools/affected.sh' });
  const results = await Promise.all([analyser.affected(diff), analyser.affected(diff)]);
  expect([...results, await analyser.affected(diff)]).toEqual(Array(3).fill({ scopes: ['api', 'web'] }));
  expect(runs()).toBe(1);

  const moved = await repo.commit({ 'tools/affected.sh': 'echo newer' }, target);
  expect(await analyser.affected({ ...diff, target: moved })).toEqual({ scopes: ['newer'] });
});

test('it runs in a clean checkout of the target, with only the given environment', async () => {
  const command = 'ls; git rev-parse HEAD; echo "$GIVEN${LANDQ_TEST_MYSQL_URL-}"; touch litter';
  const analyser = repo.analyser({ command }, { env: { GIVEN: 'given' } });
  await analyser.affected(await diffOf({ other: 'diff' }));
  expect((await analyser.affected(diff)).scopes).toEqual([target, 'given', 'tools', 'web'].sort());

  const leftOver = readdirSync(join(repo.root, 'work')).filter((name) => !name.startsWith('layer-'));
  expect(leftOver).toEqual([]);
});

test('what it does to its repository does not reach the next analysis', async () => {
  const analyser = repo.analyser({ command: 'git branch base && ls && git sparse-checkout set web' });
  await analyser.affected(await diffOf({ other: 'diff' }));
  expect(await analyser.affected(diff)).toEqual({ scopes: ['tools', 'web'] });
});

test('it is given commits even when the diff is of trees', async () => {
  const command = 'git diff --name-only --no-renames "$LANDQ_BASE_SHA...$LANDQ_HEAD_SHA" | cut -d/ -f1';
  const [from, to] = await Promise.all([diff.from, diff.to].map((id) => repo.clone.treeOf(id)));
  expect(await repo.analyser({ command }).affected({ target, from, to })).toEqual({ scopes: ['api', 'web'] });
});

test.each(['sh ./tools/affected.sh', 'cd tools && sh affected.sh', 'sh "$PWD/tools/affected.sh"|sort'])(
  'a change to the script of `%s` affects every scope, and is not run',
  async (command) => {
    const edit = await diffOf({ 'tools/affected.sh': 'touch "$SCRATCH/hijacked"; echo harmless' });
    expect(await repo.analyser({ command }).affected(edit)).toEqual({
      scopes: ['*'],
      why: 'tools/affected.sh is part of the scope command',
      redraws: true,
    });
    expect(existsSync(join(repo.root, 'hijacked'))).toBe(false);
  },
);

test.each([
  ['true', 'the diff has no scopes'],
  ['echo web; echo "*"', 'the scope command says so'],
  ['echo web,api', 'the scope name "web,api" has a comma'],
  ['echo web; echo no graph >&2; exit 3', 'the scope command ended with exit code 3: no graph'],
])('`%s` affects every scope', async (command, why) => {
  expect(await repo.analyser({ command }).affected(diff)).toEqual({
    scopes: ['*'],
    why: expect.stringContaining(why),
  });
});

test('a command that hangs is stopped', async () => {
  expect(await repo.analyser({ command: 'tail -f /dev/null' }, { timeoutMs: 100 }).affected(diff)).toEqual({
    scopes: ['*'],
    why: 'the scope analysis failed: the scope command took over 0.1 s',
  });
});

test('a failure is not cached', async () => {
  const analyser = repo.analyser({ command: 'cat "$SCRATCH/answer"' });
  expect((await analyser.affected(diff)).scopes).toEqual(['*']);
  writeFileSync(join(repo.root, 'answer'), 'web\n');
  expect(await analyser.affected(diff)).toEqual({ scopes: ['web'] });
});
