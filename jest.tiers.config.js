const config = require('./jest.config');

/** The stories of all that surrounds the pipeline. Most need a forge, a browser, an agent, a cluster or a package manager. */
const SLOW = [
  'agents',
  'dashboard',
  'faults',
  'forge',
  'install',
  'isolation',
  'kubernetes',
  'release',
  'team',
].map((name) => `e2e/${name}`);

/** Each of these unit tests takes many seconds, so the edit loop leaves them out. */
const SLOW_UNIT_TESTS = [
  'libs/servers/src/servers.test.ts',
  'libs/scopes/src/lockfiles/installs.test.ts',
  'libs/scopes/src/nx/nx.test.ts',
  'libs/simulator/src/simulate.test.ts',
];

const TIERS = {
  quick: { roots: ['apps', 'libs'], testPathIgnorePatterns: SLOW_UNIT_TESTS },
  main: { testPathIgnorePatterns: SLOW.map((folder) => `<rootDir>/${folder}/`) },
  slow: { roots: SLOW },
};

/** Jest's config for the tier that TEST_TIER names. */
module.exports = { ...config, ...TIERS[process.env.TEST_TIER] };
