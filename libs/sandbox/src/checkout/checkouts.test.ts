import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { basename, join } from 'node:path';
import { TransientFault } from '@landq/faults';
import { testWithSandbox, waitFor } from '@landq/testing';
import { Fixture, outputOf, testWithOverlays } from '../testing';
import { openWorkArea, packagesAbove } from '../work-area';

let fixture;
beforeEach(async () => (fixture = await Fixture.create({ 'app/a': 'a', 'lib/b': 'b' })));
afterEach(() => fixture.remove());

describe.each(['an overlay', 'a whole copy'])('as %s', (kind) => {
  beforeEach(() => {
    fixture.isWhole = kind === 'a whole copy';
  });

  test('nothing that is done in a checkout reaches the next', async () => {
    const first = await fixture.checkOut();
    await outputOf(
      first,
      `git branch base && git tag v1 && git config core.abbrev 20 && git sparse-checkout set app
     git update-index --assume-unchanged README && echo changed > README
     mkdir ../node_modules && touch litter "$TMPDIR/litter" .git/hooks/post-checkout
     rm -r app && chmod u+w .git/objects/pack/* && for pack in .git/objects/pack/*; do echo damaged > "$pack"; done`,
    );

    const second = await fixture.checkOut();
    expect(
      await outputOf(
        second,
        'git fsck --no-dangling && git status --porcelain --ignored && cat README app/a lib/b',
      ),
    ).toBe('start\nab');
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

  test('what a command writes is there for the next, and for landq', async () => {
    const checkout = await fixture.checkOut();
    await outputOf(checkout, 'echo made > app/report && rm -r lib && mkdir lib');
    expect(await outputOf(checkout, 'cat app/report; git status --porcelain')).toBe(
      'made\n D lib/b\n?? app/report',
    );
    expect(readFileSync(join(checkout.dir, 'app/report'), 'utf8')).toBe('made\n');
  });

  test('git sees an edit that keeps the size of a file, however soon it is made', async () => {
    await fixture.checkOut();
    await fixture.repo.commit('change', { 'app/a': 'c' });
    const look = 'printf x > app/a; printf x > lib/b; git diff --name-only';
    expect(await outputOf(await fixture.checkOut('change'), look)).toBe('app/a\nlib/b');
  });

  test('many checkouts of one commit, made at once, each keep their own writes', async () => {
    await fixture.repo.commit('change', { 'app/a': 'changed' });
    const checkouts = await Promise.all([1, 2, 3, 4].map(() => fixture.checkOut('change')));
    await Promise.all(checkouts.map((checkout, n) => outputOf(checkout, `printf ${n} >> app/a`)));
    expect(await Promise.all(checkouts.map((checkout) => outputOf(checkout, 'cat app/a')))).toEqual(
      [0, 1, 2, 3].map((n) => `changed${n}`),
    );
    expect(fixture.layers().length).toBeLessThanOrEqual(3);
  });

  const LIST_ALL = `find . -path ./.git -prune -o -printf '%y %m %p %l\\n' -type f -exec cksum {} + | LC_ALL=C sort`;

  test.each([
    ['deletes files and folders', 'rm -r lib README'],
    ['swaps a file and a folder', 'rm -r lib README && echo x > lib && mkdir README && echo y > README/b'],
    ['replaces a folder with a link', 'rm -r lib && ln -s app lib'],
    ['replaces all that a folder holds', 'rm lib/b && echo c > lib/c && chmod +x app/a'],
    ['has a name that is not UTF-8', `echo x > "$(printf 'caf\\351')"`],
    ['changes how files are written', 'echo "README eol=crlf" > .gitattributes'],
    [
      'turns a folder into a submodule',
      'rm -r lib && git init -q lib && git -C lib -c user.name=a -c user.email=a@b commit -q --allow-empty -m x',
    ],
  ])('after other checkouts, one that %s has the files of a fresh clone', async (_, edit) => {
    const { repo, folder } = fixture;
    await repo.commit('main', Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`more/${n}`, ''])));
    await fixture.repo.commit('other', { 'private/plan': '' });
    await fixture.checkOut('other');
    await repo.checkOut('main');
    execSync(edit, { cwd: repo.work });
    await repo.commitHere({});
    await repo.push('change');

    for (const branch of ['change', 'main']) {
      await repo.git('clone', '--quiet', '--branch', branch, repo.remote, join(folder, `fresh-${branch}`));
      const checkout = await fixture.checkOut(branch);
      const fresh = execSync(LIST_ALL, { cwd: join(folder, `fresh-${branch}`) });
      expect(await outputOf(checkout, LIST_ALL)).toBe(fresh.toString().trim());
      // Unlike `status`, `diff-files` trusts the times and sizes in the index.
      expect(await outputOf(checkout, 'git diff-files --name-only; git status --porcelain --ignored')).toBe(
        '',
      );
    }
  });

  test.each([
    ['.git/config', /invalid path/],
    ['x'.repeat(300), /file name too long/i],
  ])(
    'a commit with a path that cannot be written says so, and spoils no other (%#)',
    async (path, message) => {
      await fixture.checkOut();
      await fixture.repo.branchAll({ unfit: { [`app/${path}`]: '' } });
      await expect(fixture.checkOut('unfit')).rejects.toThrow(message);
      expect(await outputOf(await fixture.checkOut(), 'ls app')).toBe('a');
    },
  );

  test("it has the tags that the target reaches, and follows the remote's", async () => {
    const { repo } = fixture;
    const tag = (...args) =>
      repo.onRemote('-c', 'user.name=a', '-c', 'user.email=a@b', 'tag', '--no-sign', ...args);
    const look = async (command = 'git describe --abbrev=0; git tag; git fsck --no-dangling') =>
      (await outputOf(await fixture.checkOut(), command)).split('\n');
    await tag('-m', 'first', 'v1', 'main');
    await tag('-m', 'not landed', 'v9', await repo.commit('side', { side: '' }));
    expect(await look()).toEqual(['v1', 'v1']);

    await repo.commit('main', { later: '' });
    await tag('light', 'main');
    expect(await look()).toEqual(['v1', 'light', 'v1']);
    await tag('-m', 'second', 'v2', 'main');
    expect(await look()).toEqual(['v2', 'light', 'v1', 'v2']);

    const [deleted, unreached] = (await repo.onRemote('rev-parse', 'v1', 'v9')).split('\n');
    await tag('--delete', 'v1');
    expect(
      await look(`git tag; printf '%s\\n' ${deleted} ${unreached} | git cat-file --batch-check`),
    ).toEqual(['light', 'v2', `${deleted} missing`, `${unreached} missing`]);
  });

  test('layers that are replaced are removed once no checkout has them', async () => {
    const start = await fixture.repo.tip();
    await fixture.repo.commit('main', { '.gitattributes': '' });
    const old = await fixture.checkOut();
    const layers = fixture.layers();
    await fixture.repo.commit('main', {}, { from: start });
    await (await fixture.checkOut()).remove();
    expect(await outputOf(old, 'git log --format=%s -- .gitattributes; cat README')).toBe('main\nstart');

    await old.remove();
    await waitFor('the old layers to go', () => !layers.some((layer) => existsSync(layer)));
    await fixture.checkouts.clear();
    await waitFor('all layers to go', () => fixture.layers().length === 0);
  });
});

const PASSED = { outcome: 'exited', code: 0, signal: null };
const overlayTest = testWithOverlays();
const inLayers = (path) =>
  fixture
    .layers()
    .map((layer) => join(layer, 'files/repo', path))
    .find(existsSync);

overlayTest('a checkout writes nothing of its own, and a candidate only what it changes', async () => {
  await fixture.checkOut();
  const before = fixture.layers();
  await fixture.repo.commit('change', { 'app/a': 'changed' });
  const checkout = await fixture.checkOut('change');
  const added = fixture.layers().filter((layer) => !before.includes(layer));
  expect(added.map((layer) => readdirSync(join(layer, 'files/repo')))).toEqual([['.git', 'app']]);
  expect(readdirSync(checkout.dir)).toEqual([]);
  expect(await outputOf(checkout, `ls -A '${fixture.area.dir}'`)).toBe(basename(checkout.root));
});

for (const [what, damage] of Object.entries({
  'loses a file': () => rmSync(inLayers('lib/b')),
  'has a file edited': () => writeFileSync(inLayers('lib/b'), 'x'),
  'loses its history': () => rmSync(join(inLayers('.git/config'), '../objects/pack'), { recursive: true }),
  'is deleted': () => rmSync(join(inLayers('lib'), '../../..'), { recursive: true }),
})) {
  overlayTest(
    `if a shared layer ${what}, not even a pass counts, and the next checkout is whole`,
    async () => {
      const checkouts = [await fixture.checkOut(), await fixture.checkOut()];
      await outputOf(checkouts[0], 'rm -r lib; chmod 600 README; ln app/a app/link; git gc --quiet');
      expect(await checkouts[0].whyVoid(PASSED)).toBeUndefined();
      damage();
      for (const checkout of checkouts) expect(await checkout.whyVoid(PASSED)).toMatch(/changed or deleted/);

      const next = await fixture.checkOut();
      expect([await outputOf(next, 'git fsck && cat lib/b'), await next.whyVoid(PASSED)]).toEqual([
        'b',
        undefined,
      ]);
    },
  );
}

test('a whole copy is not made from a damaged history', async () => {
  fixture.isWhole = true;
  await fixture.checkOut();
  writeFileSync(inLayers('.git/config'), '');
  await expect(fixture.checkOut()).rejects.toThrow(TransientFault);
  expect(await outputOf(await fixture.checkOut(), 'git remote')).toBe('origin');
});

overlayTest(
  'a command that fails to rename a shared folder has no result, and then gets a whole copy',
  async () => {
    const checkout = await fixture.checkOut();
    const ended = await checkout.run({
      command: 'git mv lib moved',
      timeoutMs: 60_000,
      onOutput: () => undefined,
    });
    expect(await checkout.whyVoid(ended)).toMatch(/could not rename/);
    expect(await outputOf(await fixture.checkOut(), 'git mv lib moved && ls moved')).toBe('b');
  },
);

testWithSandbox()('a service behind an opened socket finds the whole checkout, as Docker must', async () => {
  const server = createServer();
  await once(server.listen(join(fixture.shared, 'socket')), 'listening');
  const checkout = await fixture.checkOut().finally(() => server.close());
  expect(readFileSync(join(checkout.dir, 'lib/b'), 'utf8')).toBe('b');
});

overlayTest("a socket of landq's own in an opened folder is no reason for a whole copy", async () => {
  const server = createServer();
  await once(server.listen(join(fixture.shared, 'secret')), 'listening');
  expect(readdirSync((await fixture.checkOut().finally(() => server.close())).dir)).toEqual([]);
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
