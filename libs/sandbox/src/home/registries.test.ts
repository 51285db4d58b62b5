import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readRegistries } from './registries';

let home;
beforeEach(() => (home = mkdtempSync(join(tmpdir(), 'landq-home-'))));
afterEach(() => rmSync(home, { recursive: true }));

test("a set-up gets the keys that Corepack checks a mirror's packages with", () => {
  const env = { COREPACK_NPM_REGISTRY: 'https://npm.example.com', COREPACK_INTEGRITY_KEYS: '0' };
  expect(readRegistries({ ...env, OTHER: '1' }, home).env).toEqual(env);
});

test("a command gets the address of pip's index, and none that has a credential", () => {
  const open = '[global]\nindex-url = https://pypi.example.com/simple\n';
  mkdirSync(join(home, '.pip'));
  writeFileSync(
    join(home, '.pip/pip.conf'),
    `${open}extra-index-url = https://bot:s3cret@pypi.example.com/own\n`,
  );
  expect([...readRegistries({}, home).publicFiles]).toEqual([['.config/pip/pip.conf', open]]);
});
