import { z } from 'zod';
import { globs, oneOf, section, text } from './values';

/** A set-up with every key given. */
export interface SetupConfig {
  command: string;
  key: string[];
  keep: string[];
  finish?: string;
}

/** What an install reads besides its lockfile. An archive may be a dependency at a path. */
const MANIFESTS = ['**/package.json', '**/.npmrc', '**/*.tgz'];
/** Corepack downloads the package manager that a project names. */
const COREPACK = '~/.cache/node/corepack';

const NPM_FLAGS = '--cache ~/.npm --no-audit --no-fund';
/**
 * Removes the packages that are built when they are installed, and those from git or a path. `npm install` then adds
 * them again, and runs every script once and in the order of `npm ci`, which `npm rebuild` does not. A bundled package
 * comes back only with the one that holds it.
 */
const REMOVE_BUILT_PACKAGES = `node -e '
const record = "./node_modules/.package-lock.json";
const packages = fs.existsSync(record) ? require(record).packages : {};
for (let [dir, { hasInstallScript, resolved }] of Object.entries(packages)) {
  if (!hasInstallScript && !/^(git|file:)/.test(resolved) && !fs.existsSync(dir + "/binding.gyp")) continue;
  while (packages[dir]?.inBundle && dir.includes("/node_modules/")) dir = dir.slice(0, dir.lastIndexOf("/node_modules/"));
  if (dir.includes("node_modules/") && !packages[dir].link) fs.rmSync(dir, { recursive: true, force: true });
}'`;

/** For a package manager that installs quickly from its own cache, only that cache is stored. */
const fromCache = (install: string, noScripts: string, key: string[], keep: string[]): SetupConfig => ({
  command: `${install} ${noScripts}`,
  key: [...key, ...MANIFESTS],
  keep: [...keep, COREPACK],
  finish: install,
});

/** Each stores only what the lockfile decides, and leaves every install script to `finish`. */
const PRESETS = {
  npm: {
    command: `npm ci --ignore-scripts ${NPM_FLAGS}`,
    key: ['package-lock.json', 'npm-shrinkwrap.json', ...MANIFESTS],
    keep: ['**/node_modules', '~/.npm/_cacache'],
    finish: `${REMOVE_BUILT_PACKAGES} && npm install --no-save --prefer-offline ${NPM_FLAGS}`,
  },
  pnpm: fromCache(
    'pnpm install --frozen-lockfile --prefer-offline --store-dir ~/.cache/pnpm-store',
    '--ignore-scripts',
    ['pnpm-lock.yaml', 'pnpm-workspace.yaml', '**/package.{yaml,json5}', '.pnpmfile.*', '**/*.patch'],
    ['~/.cache/pnpm-store', '~/.local/share/pnpm'],
  ),
  'yarn-classic': fromCache(
    'yarn install --frozen-lockfile --prefer-offline --cache-folder ~/.cache/yarn',
    '--ignore-scripts',
    ['yarn.lock', '.yarnrc', '.yarn'],
    ['~/.cache/yarn'],
  ),
  yarn: fromCache(
    'yarn install --immutable',
    '--mode=skip-build',
    ['yarn.lock', '.yarnrc.yml', '.yarn', '**/*.patch'],
    ['.yarn/cache', '~/.yarn/berry/cache'],
  ),
  bun: fromCache(
    'bun install --frozen-lockfile',
    '--ignore-scripts',
    ['bun.lock', 'bun.lockb', 'bunfig.toml', '**/*.patch'],
    ['~/.bun/install/cache'],
  ),
} satisfies Record<string, SetupConfig>;

export type SetupPreset = keyof typeof PRESETS;

export const Setup = section({
  preset: oneOf(Object.keys(PRESETS) as [SetupPreset, ...SetupPreset[]])
    .optional()
    .describe('A package manager, for which landq knows the other keys'),
  command: text('a shell command')
    .optional()
    .describe('Runs before `command`, unless a result for the same key files is kept'),
  key: globs().optional().describe('The only files that it sees'),
  keep: globs().optional().describe('What each build gets a copy of; "~/" begins a path in the home'),
  finish: text('a shell command')
    .optional()
    .describe('Runs afterwards in every checkout, as install scripts must'),
}).transform(({ preset, ...given }, context): SetupConfig => {
  const { command, key, keep, ...rest } = { ...(preset && PRESETS[preset]), ...given };
  if (command && key && keep) return { command, key, keep, ...rest };
  const missing = !command ? 'command' : !key ? 'key' : 'keep';
  context.addIssue({ code: 'custom', path: [missing], message: 'is missing; give it, or a "preset"' });
  return z.NEVER;
});
