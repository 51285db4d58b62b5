// Runs before any package is installed, and perhaps on an old Node, so it uses built-ins and plain syntax.
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = join(dirname(fileURLToPath(import.meta.url)), '..', '..');
const modules = join(root, 'node_modules');

function fail(message) {
  console.error(message);
  process.exit(1);
}

function requireVersion(name, found, oldest) {
  if (found.localeCompare(oldest, 'en', { numeric: true }) < 0) {
    fail(`landq needs ${name} ${oldest} or later, and this is ${found}.`);
  }
}

function gitVersion() {
  const version = /\d+(\.\d+)+/.exec(spawnSync('git', ['--version'], { encoding: 'utf8' }).stdout || '');
  return version ? version[0] : fail('landq needs git, which is not on the PATH.');
}

function packagesIn(lockfile) {
  try {
    return JSON.parse(readFileSync(lockfile, 'utf8')).packages;
  } catch {
    return undefined;
  }
}

function packagesAreCurrent() {
  const wanted = packagesIn(join(root, 'package-lock.json'));
  if (!wanted) fail('package-lock.json is missing or damaged. Run: git checkout package-lock.json');
  // npm writes this record last, so an interrupted install has none.
  const installed = packagesIn(join(modules, '.package-lock.json'));
  if (!installed) return false;
  return Object.entries(wanted).every(([path, { version, optional }]) => {
    if (path === '') return true;
    if (!installed[path]) return Boolean(optional);
    return installed[path].version === version && existsSync(join(root, path));
  });
}

requireVersion('Node', process.versions.node, '20.19');
// Merging without a worktree takes `git merge-tree --write-tree`.
requireVersion('git', gitVersion(), '2.38');

// A linked folder belongs to another checkout, and `npm ci` would empty it.
const isLinked = existsSync(modules) && lstatSync(modules).isSymbolicLink();
if (!isLinked && !packagesAreCurrent()) {
  console.error('Installing the npm packages (npm ci)');
  const args = ['ci', '--include=dev', '--no-audit', '--no-fund'];
  if (spawnSync('npm', args, { cwd: root, stdio: 'inherit' }).status !== 0) {
    fail('The npm packages could not be installed. Once the cause above is mended, run: npm ci');
  }
}
