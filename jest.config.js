const { availableParallelism } = require('node:os');
const { compilerOptions } = require('./tsconfig.base.json');

module.exports = {
  roots: ['apps', 'libs', 'tools', 'e2e'],
  testMatch: ['**/*.test.ts'],
  globalSetup: '<rootDir>/tools/jest/global-setup.js',
  globalTeardown: '<rootDir>/tools/jest/global-teardown.js',
  testSequencer: '<rootDir>/tools/jest/longest-first.js',
  testEnvironment: '<rootDir>/tools/jest/environment.js',
  resolver: '<rootDir>/tools/jest/resolver.js',
  transform: { '\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }] },
  moduleNameMapper: Object.fromEntries(
    Object.entries(compilerOptions.paths).map(([name, [path]]) => [`^${name}$`, `<rootDir>/${path}`]),
  ),
  // Looking up a global in Jest's sandbox is slow, and the planner's loops use these all the time.
  sandboxInjectedGlobals: ['Math', 'Map', 'Set', 'Number', 'Array', 'Infinity'],
  // This limit only ends a test that hangs. It says nothing about speed.
  testTimeout: 300_000,
  // Stories often wait for a lease or a poll, so one worker for each core would leave cores idle.
  maxWorkers: Math.min(2 * availableParallelism(), 8),
};
