import { execFile, execFileSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import which from 'which';
import { ScratchRepo } from '../scratch-repo';
import { Registry } from './fixtures/registry';
import { MANAGERS, PNPM_WORKSPACE } from './fixtures/workspace';

// Real package managers install generated workspaces. A package is affected if anything that Node finds from it differs.
const SEED = Number(process.env.PROPERTY_SEED ?? 24);
const RUNS = Number(process.env.PROPERTY_RUNS ?? 1);
const PATH = `${join(__dirname, '../../../../node_modules/.bin')}:${process.env.PATH}`;

const INSTALLS = {
  npm: 'npm install --no-audit --no-fund',
  pnpm: 'pnpm install --no-frozen-lockfile',
  yarn1: 'yarn install --registry "$npm_config_registry"',
  yarn4: 'yarn install --no-immutable',
  bun: 'bun install',
};

// Yarn and Bun are no dependencies of this project, so they take part only where they are installed.
const managers = ['npm', 'pnpm'];
if (which.sync('bun', { nothrow: true })) managers.push('bun');
if (which.sync('yarn', { nothrow: true }))
  managers.push(
    execFileSync('yarn', ['--version'], { encoding: 'utf8' }).startsWith('1.') ? 'yarn1' : 'yarn4',
  );

const LIBRARIES = ['lib-a', 'lib-b', 'lib-c', 'lib-d', 'lib-e'];
const PACKAGES = ['api', 'cart', 'money', 'ui', 'web'];
const library = fc.constantFrom(...LIBRARIES);
const range = fc.constantFrom('1.0.0', '^1.0.0', '^2.0.0');
const ranges = fc.dictionary(library, range, { minKeys: 1, maxKeys: 2, noNullPrototype: true });
const five = (item) => fc.array(item, { minLength: 5, maxLength: 5 });
const workspaces = fc.record({
  libraries: five(ranges),
  packages: five(fc.record({ ranges, uses: fc.subarray(PACKAGES, { maxLength: 2 }), isDev: fc.boolean() })),
  overridden: library,
  // A step gives a package a new range, or else releases a library and resolves everything again.
  steps: five(fc.record({ library, range, editor: fc.option(fc.constantFrom(...PACKAGES), { freq: 2 }) })),
});

/** The manifests of all that Node finds from a package, nested as they depend on one another. */
function installedFrom(folder) {
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const find = (from, name) => {
    const path = join(from, 'node_modules', name);
    if (existsSync(path)) return realpathSync(path);
    if (from === dirname(from)) throw new Error(`${name} is not installed for ${folder}`);
    return find(dirname(from), name);
  };
  const names = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).sort();
  return [manifest, names.map((name) => installedFrom(find(folder, name)))];
}

async function play(manager, { libraries, packages, overridden, steps }, repo, registry) {
  const { lockfile, link } = MANAGERS[manager];
  // Names depend only on later ones, so there is no circle.
  const release = (name, version) => {
    const later = Object.entries(libraries[LIBRARIES.indexOf(name)]).filter(([other]) => other > name);
    registry.publish({ name, version, dependencies: Object.fromEntries(later) });
  };
  for (const name of LIBRARIES) for (const version of ['1.0.0', '2.0.0']) release(name, version);

  const manifests = Object.fromEntries(
    PACKAGES.map((name, at) => {
      const { ranges, uses, isDev } = packages[at];
      const links = Object.fromEntries(uses.filter((other) => other > name).map((other) => [other, link]));
      const lists = isDev
        ? { dependencies: { ...ranges }, devDependencies: links }
        : { dependencies: { ...ranges, ...links } };
      return [name, { name, version: '1.0.0', ...lists }];
    }),
  );
  const overrides = { [overridden]: '^1.0.0' };
  const top = { name: 'shop', private: true, workspaces: ['packages/*'] };
  const settings = {
    '.gitignore': 'node_modules\n.yarn\n',
    'package.json': JSON.stringify({ ...top, [manager === 'npm' ? 'overrides' : 'resolutions']: overrides }),
    ...(manager === 'pnpm' && PNPM_WORKSPACE),
    ...(manager === 'yarn4' && { '.yarnrc.yml': 'nodeLinker: node-modules\nnpmMinimalAgeGate: 0\n' }),
  };

  let installs = 0;
  async function install(parent, afresh) {
    const files = PACKAGES.map((name) => [`packages/${name}/package.json`, JSON.stringify(manifests[name])]);
    const edited = await repo.commit({ ...settings, ...Object.fromEntries(files) }, parent);
    const stale = [lockfile, 'node_modules', ...PACKAGES.map((name) => `packages/${name}/node_modules`)];
    for (const path of afresh ? stale : []) rmSync(join(repo.dir, path), { recursive: true, force: true });
    // A new home has no cached list of a library's versions.
    const env = {
      PATH,
      HOME: join(repo.root, `home-${++installs}`),
      YARN_CACHE_FOLDER: join(repo.root, `cache-${installs}`),
      CI: 'true',
      npm_config_registry: registry.url,
      npm_config_update_notifier: 'false',
      ...(manager === 'yarn4' && {
        YARN_NPM_REGISTRY_SERVER: registry.url,
        YARN_UNSAFE_HTTP_WHITELIST: '127.0.0.1',
      }),
    };
    await promisify(execFile)('sh', ['-c', INSTALLS[manager]], { cwd: repo.dir, env });
    const trees = PACKAGES.map((name) => JSON.stringify(installedFrom(join(repo.dir, 'packages', name))));
    return { commit: await repo.commit({}, edited), trees };
  }

  const analyser = repo.analyser('workspaces');
  const outcomes = [];
  let before = await install(undefined, true);
  for (const [at, { library, range, editor }] of steps.entries()) {
    if (editor) manifests[editor].dependencies[library] = range;
    else release(library, `1.${at + 1}.0`);
    const after = await install(before.commit, !editor);
    outcomes.push({
      differing: PACKAGES.filter((_, index) => before.trees[index] !== after.trees[index]),
      ...(await analyser.affected({ target: before.commit, from: before.commit, to: after.commit })),
    });
    before = after;
  }
  return outcomes;
}

describe.each(managers)('what %s installs', (manager) => {
  const samples = fc.sample(workspaces, { seed: SEED, numRuns: RUNS });
  test.each([...samples.entries()])(
    `differs only for affected packages (seed ${SEED}, run %i)`,
    async (_, sample) => {
      const repo = new ScratchRepo();
      const registry = new Registry(repo.root);
      await registry.start();
      try {
        const outcomes = await play(manager, sample, repo, registry);
        expect(outcomes.some(({ differing }) => differing.length > 0)).toBe(true);
        for (const { differing, ...affected } of outcomes) {
          // Yarn's lockfile does not say where a resolution leads, so landq may name more packages there.
          const scopes = manager.startsWith('yarn') ? expect.arrayContaining(differing) : differing;
          expect(affected).toEqual({ scopes });
        }
      } finally {
        registry.stop();
        await repo.remove();
      }
    },
  );
});
