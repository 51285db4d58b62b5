import { READ_LIST } from './read-list';

/** A `testRunner` around Jest's own, which alone knows both a test's file and its name. */
export const JEST = String.raw`const { readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { relative, resolve } = require('node:path');
${READ_LIST}

// Under pnpm and Yarn, a package can be found only from one that depends on it.
const circus = require(
  ['jest', '@jest/core', 'jest-config', 'jest-circus/runner'].reduce(
    (from, name) => createRequire(from).resolve(name),
    resolve('package.json'),
  ),
);

function skipListed(block, names, ancestors) {
  for (const child of block.children) {
    if (child.children) skipListed(child, names, [...ancestors, child.name]);
    else if (names.includes(ancestors.join(' ') + ' ' + child.name)) child.mode = 'skip';
  }
}

module.exports = (globalConfig, config, environment, runtime, testPath, ...rest) => {
  // Unless jest-junit is told to use the file, the classname repeats the name.
  const names = listed
    .filter(({ classname, name }) => classname === relative('.', testPath) || classname === name)
    .map(({ name }) => name);
  if (names.length > 0) {
    const handleOwn = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (event, state) => {
      if (event.name === 'run_start') skipListed(state.rootDescribeBlock, names, []);
      return handleOwn?.(event, state);
    };
  }
  return (circus.default ?? circus)(globalConfig, config, environment, runtime, testPath, ...rest);
};
`;
