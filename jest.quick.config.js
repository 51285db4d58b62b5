const config = require('./jest.config');

/** Each of these takes many seconds, so only `npm test` runs them. */
const SLOW = [
  'libs/servers/src/servers.test.ts',
  'libs/scopes/src/nx/nx.test.ts',
  'libs/simulator/src/simulate.test.ts',
];

/** For `npm run test:quick`: the unit tests of every app and lib. They need no build. */
module.exports = { ...config, roots: ['apps', 'libs'], testPathIgnorePatterns: SLOW };
