const { compilerOptions } = require('./tsconfig.base.json');

module.exports = {
  roots: ['apps', 'libs', 'tools', 'e2e'],
  testMatch: ['**/*.test.ts'],
  globalSetup: '<rootDir>/tools/jest/global-setup.js',
  globalTeardown: '<rootDir>/tools/jest/global-teardown.js',
  testSequencer: '<rootDir>/tools/jest/longest-first.js',
  transform: { '\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }] },
  moduleNameMapper: Object.fromEntries(
    Object.entries(compilerOptions.paths).map(([name, [path]]) => [`^${name}$`, `<rootDir>/${path}`]),
  ),
  // A ceiling for a hang, never an expectation of speed.
  testTimeout: 120_000,
  maxWorkers: 2,
};
