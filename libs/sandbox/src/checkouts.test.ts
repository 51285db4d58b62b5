import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Fixture, outputOf } from './testing';
import { openWorkArea, packagesAbove } from './work-area';

let fixture;
beforeEach(async () => (fixture = await Fixture.create({ 'app/a': 'a', 'lib/b': 'b' })));
afterEach(() => fixture.remove());

test('nothing that is done in a checkout reaches the next', async () => {
  const first = await fixture.checkOut();
  await outputOf(
    first,
    `git branch base && git tag v1 && git config core.abbrev 20 && git sparse-checkout set app
     git update-index --assume-unchanged README && echo changed > README
     mkdir ../node_modules && touch litter "$TMPDIR/litter" .git/hooks/post-checkout
     chmod u+w .git/objects/pack/* && for pack in .git/objects/pack/*; do echo damaged > "$pack"; done`,
  );

  const second = await fixture.checkOut();
  expect(
    await outputOf(second, 'git fsck --no-dangling && git status --porcelain --ignored && cat README lib/b'),
  ).toBe('start\nb');
  expect(await outputOf(second, 'git for-each-ref --format="%(refname)"')).toBe('refs/remotes/origin/main');
  expect(await outputOf(second, 'git config core.abbrev; ls -A "$TMPDIR"; ls -A .git/hooks; ls ..')).toBe(
    'home\nrepo\ntmp',
  );
});

test('a checkout has its history and an origin, and needs no clone', async () => {
  await fixture.checkOut();
  await fixture.repo.commit('main', { 'later.txt': '' });
  await fixture.repo.commit('change', { 'app/a': 'changed' });
  const checkout = await fixture.checkOut('change');
  await rm(fixture.clone.dir, { recursive: true });

  expect(await outputOf(checkout, 'git diff --name-only origin/main HEAD')).toBe('app/a');
  expect(await outputOf(checkout, 'git fsck --no-dangling && git log --format=%s')).toBe(
    'change\nmain\nstart',
  );
  expect(await outputOf(checkout, 'git fetch --quiet && git rev-parse origin/change')).toBe(
    await fixture.repo.tip('change'),
  );
});

test('it holds no commit of another change, and none that was purged from the target', async () => {
  const start = await fixture.repo.tip();
  const purged = await fixture.repo.commit('main', { password: 'hunter2' });
  const other = await fixture.repo.commit('other', { other: '' });
  await fixture.checkOut('other');
  await fixture.repo.commit('main', { fine: '' }, { from: start });

  const found = await outputOf(
    await fixture.checkOut(),
    `printf '%s\\n' ${purged} ${other} | git cat-file --batch-check`,
  );
  expect(found).toBe(`${purged} missing\n${other} missing`);
});

test('a checkout with read-only folders is removed', async () => {
  const checkout = await fixture.checkOut();
  await outputOf(
    checkout,
    'mkdir -p cache/module && touch cache/module/file && chmod 0 cache/module && chmod a-w cache . ..',
  );
  await checkout.remove();
  expect(existsSync(join(checkout.dir, '..'))).toBe(false);
});

test('checkouts go on after the work area has been cleaned away', async () => {
  await fixture.checkOut();
  await rm(fixture.area.shared, { recursive: true });
  expect(await outputOf(await fixture.checkOut(), 'cat README')).toBe('start');
});

test('what a dead process left is removed at the next start, and what a live one has is not', async () => {
  const { shared, dir } = fixture.area;
  const [host] = dir.slice(shared.length + 1).split('-');
  // No process has this ID, which is above Linux's limit.
  for (const pid of [2 ** 23, process.ppid]) mkdirSync(join(shared, `${host}-${pid}-left`));
  await openWorkArea(fixture.folder);
  expect(readdirSync(shared).filter((name) => name.endsWith('-left'))).toEqual([
    `${host}-${process.ppid}-left`,
  ]);
});

test('a work folder that others can enter is refused, and packages above one are noticed', async () => {
  const parent = join(fixture.folder, 'open');
  mkdirSync(join(parent, `landq-work-${process.getuid()}`), { recursive: true, mode: 0o755 });
  await expect(openWorkArea(parent)).rejects.toThrow('not private to this user. Set LANDQ_WORK_DIR');

  mkdirSync(join(fixture.folder, 'node_modules'));
  expect(packagesAbove(fixture.area.dir)).toBe(join(fixture.folder, 'node_modules'));
});
