import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { Setups } from './setup';
import { SetupStore } from './setup-store';
import { Fixture, outputOf } from './testing';

const INSTALL =
  'echo run >> "$FOLDER/runs"; mkdir -p modules web/modules; saw=$(find . -type f | sort); echo "$saw" > modules/saw; cp lock web/modules';
const SPEC = { command: INSTALL, key: ['lock', '**/manifest', 'patches'], keep: ['**/modules'] };
const GATED = {
  ...SPEC,
  command: `echo installing; until [ -e "$FOLDER/go" ]; do sleep 0.02; done; ${INSTALL}`,
};
const PASSED = { outcome: 'exited', code: 0, signal: null };

let fixture, setups;
beforeEach(async () => {
  fixture = await Fixture.create({ lock: 'one', 'web/manifest': '', 'web/source': '', 'patches/a/fix': '' });
  setups = storeOf(1e9);
});
afterEach(() => fixture.remove());

const storeOf = (limitBytes) =>
  new Setups(new SetupStore(join(fixture.dataDir, 'setups'), limitBytes), 'main');
const runs = () => readFileSync(join(fixture.folder, 'runs'), 'utf8').split('\n').length - 1;
const stored = () =>
  existsSync(join(fixture.dataDir, 'setups')) ? readdirSync(join(fixture.dataDir, 'setups')) : [];

async function begin(branch, spec = SPEC) {
  const build = { checkout: await fixture.checkOut(branch), controller: new AbortController(), output: '' };
  const onOutput = (chunk) => (build.output += chunk);
  const result = setups.apply(spec, build.checkout, {
    timeoutMs: 60_000,
    signal: build.controller.signal,
    onOutput,
  });
  return Object.assign(build, { result });
}

async function applied(branch, spec) {
  const { checkout, result } = await begin(branch, spec);
  expect(await result).toEqual(PASSED);
  return checkout;
}

test('it sees only the key files, runs again only when they change, and each build gets its own copy', async () => {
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
  expect(await builds[0].result).toEqual({ outcome: 'aborted' });

  writeFileSync(join(fixture.folder, 'go'), '');
  expect([await builds[1].result, await builds[2].result, runs()]).toEqual([PASSED, PASSED, 1]);
});

test('a set-up that fails or is interrupted is not kept', async () => {
  const failing = await begin('main', { ...SPEC, command: `${INSTALL}; exit 3` });
  expect(await failing.result).toMatchObject({ code: 3 });

  const interrupted = await begin('main', { ...SPEC, command: `${INSTALL}; echo half; sleep 600` });
  await waitFor('it to get halfway', () => interrupted.output.includes('half'));
  interrupted.controller.abort();
  expect([await interrupted.result, stored()]).toEqual([{ outcome: 'aborted' }, []]);
});

test('over its size limit, the store drops what was used least recently', async () => {
  setups = storeOf(2.5 * 1024 * 1024);
  const spec = { ...SPEC, command: `${INSTALL}; head -c 1048576 /dev/urandom > modules/big` };
  for (const name of ['a', 'b', 'c']) await fixture.repo.commit(name, { lock: name });

  for (const name of ['a', 'b', 'a', 'c', 'a']) await applied(name, spec);
  expect([runs(), stored().length]).toEqual([3, 2]);
  await applied('b', spec);
  expect(runs()).toBe(4);
});
