import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { Setups } from './setups';
import { SetupStore } from './store';
import { Fixture, outputOf, testWithOverlays } from '../testing';

const INSTALL =
  'echo run >> "$SHARED/runs"; mkdir -p modules web/modules; saw=$(find . -type f | sort); echo "$saw" > modules/saw; cp lock web/modules';
const SPEC = { command: INSTALL, key: ['lock', '**/manifest', 'patches'], keep: ['**/modules'] };
const GATED = {
  ...SPEC,
  command: `echo installing; until [ -e "$SHARED/go" ]; do sleep 0.02; done; ${INSTALL}`,
};
const PASSED = { ended: { outcome: 'exited', code: 0, signal: null }, stored: expect.anything() };
const ABORTED = { ended: { outcome: 'aborted' } };

let fixture, setups;
beforeEach(async () => {
  fixture = await Fixture.create({ lock: 'one', 'web/manifest': '', 'web/source': '', 'patches/a/fix': '' });
  setups = storeOf(1e9);
});
afterEach(() => fixture.remove());

const storeOf = (limitBytes) =>
  new Setups(new SetupStore(join(fixture.dataDir, 'setups'), limitBytes), 'main');
const runs = () => readFileSync(join(fixture.shared, 'runs'), 'utf8').split('\n').length - 1;
const stored = () =>
  existsSync(join(fixture.dataDir, 'setups')) ? readdirSync(join(fixture.dataDir, 'setups')) : [];

async function begin(branch, spec = SPEC, access = {}) {
  const build = {
    checkout: await fixture.checkOut(branch, access),
    controller: new AbortController(),
    output: '',
  };
  const onOutput = (chunk) => (build.output += chunk);
  const result = setups.apply(spec, build.checkout, {
    timeoutMs: 60_000,
    signal: build.controller.signal,
    onOutput,
  });
  return Object.assign(build, { result });
}

async function applied(branch, spec, access) {
  const { checkout, result } = await begin(branch, spec, access);
  expect(await result).toEqual(PASSED);
  return checkout;
}

describe.each(['an overlay', 'a whole copy'])('in %s', (kind) => {
  beforeEach(() => {
    fixture.isWhole = kind === 'a whole copy';
  });

  test('it sees only the key files, runs again only when they change, and no build spoils it', async () => {
    const first = await applied('main');
    expect(await outputOf(first, 'cat modules/saw')).toBe('./lock\n./patches/a/fix\n./web/manifest');
    await outputOf(first, 'echo spoilt > web/modules/lock');

    await fixture.repo.commit('source', { 'web/source': 'new' });
    expect([await outputOf(await applied('source'), 'cat web/modules/lock'), runs()]).toEqual(['one', 1]);

    await fixture.repo.commit('upgrade', { lock: 'two' });
    expect([await outputOf(await applied('upgrade'), 'cat web/modules/lock'), runs()]).toEqual(['two', 2]);
    await applied('main', { ...SPEC, command: `${INSTALL} # changed` });
    expect(runs()).toBe(3);
  });

  test("a change's own files win over the set-up's, and its links are not written through", async () => {
    const outside = join(fixture.folder, 'outside');
    writeFileSync(outside, 'untouched');
    await fixture.repo.commit('tracked', { 'modules/saw': 'tracked', 'web/modules/keep': '' });
    symlinkSync(outside, join(fixture.repo.work, 'web/modules/lock'));
    await fixture.repo.commitHere({});
    await fixture.repo.push('tracked');

    expect(await outputOf(await applied('tracked'), 'cat modules/saw')).toBe('tracked');
    expect(readFileSync(outside, 'utf8')).toBe('untouched');
  });

  test('builds with the same key share one set-up, which goes on when one of them is cancelled', async () => {
    const builds = [await begin('main', GATED), await begin('main', GATED), await begin('main', GATED)];
    await waitFor('every build to see its output', () =>
      builds.every(({ output }) => output === 'installing\n'),
    );
    builds[0].controller.abort();
    expect(await builds[0].result).toEqual(ABORTED);

    writeFileSync(join(fixture.shared, 'go'), '');
    expect([await builds[1].result, await builds[2].result, runs()]).toEqual([PASSED, PASSED, 1]);
  });

  test('a set-up that fails or is interrupted is not kept', async () => {
    const failing = await begin('main', { ...SPEC, command: `${INSTALL}; exit 3` });
    expect(await failing.result).toEqual({ ended: expect.objectContaining({ code: 3 }) });

    const interrupted = await begin('main', { ...SPEC, command: `${INSTALL}; echo half; sleep 600` });
    await waitFor('it to get halfway', () => interrupted.output.includes('half'));
    interrupted.controller.abort();
    expect([await interrupted.result, stored()]).toEqual([ABORTED, []]);
  });

  test('over its size limit, the store drops what was used least recently', async () => {
    setups = storeOf(2.5 * 1024 * 1024);
    const spec = { ...SPEC, command: `${INSTALL}; head -c 1048576 /dev/urandom > modules/big` };
    for (const name of ['a', 'b', 'c']) await fixture.repo.commit(name, { lock: name });

    for (const name of ['a', 'b', 'a', 'c', 'a']) await (await applied(name, spec)).remove();
    expect([runs(), stored().length]).toEqual([3, 2]);
    await applied('b', spec);
    expect(runs()).toBe(4);
  });

  test.each(['auto', 'off'])(
    'under %s, kept files and links that hold their own path still work',
    async (sandbox) => {
      const command = `mkdir modules; echo found > modules/data; ln -s "$PWD/modules/data" modules/link
    printf '#!/bin/sh\\ncat %s/modules/link; exit\\n\\0' "$PWD" > modules/launcher; chmod 555 modules/launcher`;
      for (let build = 0; build < 2; build++)
        expect(
          await outputOf(await applied('main', { ...SPEC, command }, { sandbox }), 'modules/launcher'),
        ).toBe('found');
    },
  );

  test("it gets the user's registry credentials, which a command and a fork's set-up do not", async () => {
    writeFileSync(join(fixture.home, '.npmrc'), '//npm.invalid/:_authToken=${NPM_TOKEN}\n');
    fixture.host.userEnv.NPM_TOKEN = 'made-up-token';
    const look = 'echo "$(cat ~/.npmrc 2>/dev/null) $NPM_TOKEN"';
    const spec = { ...SPEC, command: `mkdir ~/cache; ${look} > ~/cache/saw`, keep: ['~/cache'] };

    const own = await applied('main', spec);
    expect(await outputOf(own, 'cat ~/cache/saw')).toBe(
      '//npm.invalid/:_authToken=${NPM_TOKEN} made-up-token',
    );
    expect([await outputOf(own, look), own.secrets]).toEqual(['', ['made-up-token']]);
    expect(await outputOf(await applied('main', spec, { isTrusted: false }), 'cat ~/cache/saw')).toBe('');
  });

  test.each([
    ['lost a file', (file) => rmSync(file)],
    ['been edited', (file) => writeFileSync(file, 'two')],
  ])('a stored result that has %s is made again', async (_, damage) => {
    await applied('main');
    damage(join(fixture.dataDir, 'setups', stored()[0], 'files/repo/web/modules/lock'));
    expect([await outputOf(await applied('main'), 'cat web/modules/lock'), runs()]).toEqual(['one', 2]);
  });

  test('one that needs more than its key files runs in the whole checkout, and is not stored', async () => {
    const { checkout, result } = await begin('main', {
      ...SPEC,
      command: 'mkdir modules && cp web/source modules',
    });
    expect([await result, await outputOf(checkout, 'ls modules'), stored()]).toEqual([
      { ended: PASSED.ended },
      'source',
      [],
    ]);
  });

  test('a fresh set-up confirms the stored one, or removes it if they differ', async () => {
    const spec = { ...SPEC, command: 'mkdir modules; pwd > modules/path; cp "$SHARED/latest" modules' };
    writeFileSync(join(fixture.shared, 'latest'), '1');
    const first = await begin('main', spec);
    const { stored: suspect } = await first.result;
    const options = { timeoutMs: 60_000, signal: new AbortController().signal, onOutput: () => undefined };
    expect((await setups.runInPlace(spec, await fixture.checkOut(), options, suspect)).stored).toEqual(
      suspect,
    );

    writeFileSync(join(fixture.shared, 'latest'), '2');
    const checkout = await fixture.checkOut();
    expect(await setups.runInPlace(spec, checkout, options, suspect)).toEqual({ ended: PASSED.ended });
    // A job that has the dropped result keeps it to its end.
    expect(await outputOf(first.checkout, 'cat modules/latest')).toBe('1');
    expect(await first.checkout.whyVoid(PASSED.ended)).toBeUndefined();
    await first.checkout.remove();
    expect([await outputOf(checkout, 'cat modules/latest'), stored()]).toEqual(['2', []]);
  });

  test("a change that deletes a tracked folder gets the set-up's folder of that name", async () => {
    await fixture.repo.commit('main', { 'modules/saw': 'tracked', 'modules/old': '' });
    await fixture.checkOut();
    await fixture.repo.commit('change', { 'modules/saw': null, 'modules/old': null });
    expect(await outputOf(await applied('change'), 'ls modules; head -n 1 modules/saw')).toBe('saw\n./lock');
  });

  test('its key follows the files that a change adds, edits and deletes', async () => {
    await applied('main');
    await fixture.repo.commit('change', { lock: 'two', manifest: '', 'web/manifest': null });
    expect(await outputOf(await applied('change'), 'cat modules/saw web/modules/lock')).toBe(
      './lock\n./manifest\n./patches/a/fix\ntwo',
    );
  });

  test("what a build does to the files kept in its home lasts for its later commands, and for nobody else's", async () => {
    const spec = { ...SPEC, command: 'mkdir ~/cache; echo stored > ~/cache/file', keep: ['~/cache'] };
    const checkout = await applied('main', spec);
    await outputOf(checkout, 'echo own >> ~/cache/file');
    expect(await outputOf(checkout, 'cat ~/cache/file')).toBe('stored\nown');
    expect(await outputOf(await applied('main', spec), 'cat ~/cache/file')).toBe('stored');
  });
});

const overlayTest = testWithOverlays();

overlayTest(
  'a result is shared without a copy, and stays on disk over the limit while a job has it',
  async () => {
    setups = storeOf(1);
    const checkout = await applied('main');
    await fixture.repo.commit('upgrade', { lock: 'two' });
    await applied('upgrade');
    expect([readdirSync(checkout.dir), await outputOf(checkout, 'cat web/modules/lock')]).toEqual([
      [],
      'one',
    ]);
  },
);

overlayTest('a pass does not count if the result was damaged while the job had it', async () => {
  const checkout = await applied('main');
  rmSync(join(fixture.dataDir, 'setups', stored()[0], 'files/repo/web/modules/lock'));
  expect(await checkout.whyVoid(PASSED.ended)).toMatch(/changed or deleted/);
  expect([await outputOf(await applied('main'), 'cat web/modules/lock'), runs()]).toEqual(['one', 2]);
});
