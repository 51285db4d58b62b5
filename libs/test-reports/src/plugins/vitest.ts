import { READ_LIST } from './read-list';

const SKIP_LISTED = `function skipListed(suite, tests, prefix = '') {
  for (const task of suite.tasks) {
    const name = prefix + task.name;
    if (task.tasks) skipListed(task, tests, name + ' > ');
    // A test with a stray ".only" has failed already, and that must stand.
    else if (!task.result && tests.some((test) => test.name === name && test.file === task.file.filepath))
      Object.assign(task, { mode: 'skip', result: { state: 'skip' } });
  }
}`;

/** A reporter, since no flag adds a set-up file to those that a project has. */
export const VITEST = `import { readFileSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
${READ_LIST}
${SKIP_LISTED}

export default class LeaveOutQuarantined {
  tests = [];

  onInit({ config, projects }) {
    if (listed.length === 0 || !projects.every((project) => project.provide)) return;
    // A report's classname is the file's path from the root.
    this.tests = listed.map(({ classname, name }) => ({ file: resolve(config.root, classname), name }));
    const folder = realpathSync(process.env.LANDQ_PLUGINS);
    for (const project of projects) {
      project.provide('landqQuarantined', this.tests);
      project.config.setupFiles.push(join(folder, 'vitest-setup.mjs'));
      // With a DOM, Vite loads files only from the folders that it allows.
      (project.vite ?? project.server).config.server.fs.allow.push(folder);
    }
  }

  // Vitest 2 would report the skipped tests as passed. Vitest 1's type checker gives no files.
  onCollected(files = []) {
    for (const file of files) skipListed(file, this.tests);
  }
}
`;

export const VITEST_SETUP = `import { beforeAll, inject } from 'vitest';
${SKIP_LISTED}

// The file is the first argument or the second, depending on Vitest's version.
beforeAll(function () {
  skipListed(arguments[1] ?? arguments[0], inject('landqQuarantined'));
});
`;
