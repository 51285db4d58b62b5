import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { Linter } from 'eslint';
import landq from './plugin';

const root = join(__dirname, '../..');

const refusals = (code, rule = 'publish-only') =>
  new Linter()
    .verify(code, { plugins: { landq }, rules: { [`landq/${rule}`]: 'error' } })
    .map(({ messageId }) => messageId);

test.each([
  ["import { Queue as Jobs } from 'bullmq';", 'producer'],
  ["import * as bull from 'bullmq';", 'producer'],
  ["export { FlowProducer } from 'bullmq';", 'producer'],
  ["const bull = require('bullmq');", 'producer'],
  ["import('bullmq/dist/cjs');", 'producer'],
  ["tx.run('INSERT INTO messages (id) VALUES (?)');", 'table'],
  ['tx.run(`update\n  messages SET state = ${state}`);', 'table'],
  ["query(tx).insertInto('messages');", 'table'],
])('%s is refused', (code, why) => expect(refusals(code)).toEqual([why]));

test.each([
  "import { Worker } from 'bullmq';",
  "sql.rows('SELECT id FROM messages');",
  "tx.run('DELETE FROM messages_seen');",
])('%s is allowed', (code) => expect(refusals(code)).toEqual([]));

test.each([
  "import { sql } from 'kysely';",
  "import { createPool } from 'mysql2/promise';",
  "import { queryOn } from '@landq/database';",
  'context.db.run(statement);',
  'tx.rows(statement);',
  "const clause = 'WHERE queue = ?';",
  'const statement = `UPDATE ${table} SET live = FALSE`;',
])('%s is refused outside storage', (code) => expect(refusals(code, 'no-sql')).toEqual(['sql']));

test.each([
  "import { openDatabase } from '@landq/database';",
  'db.transaction(work); method.run(params);',
  "const hint = 'Select a queue from the list, where n > 0.';",
])('%s is no SQL', (code) => expect(refusals(code, 'no-sql')).toEqual([]));

// Linted as test files, which need no type information; the rules that fire here hold for all code alike.
function rulesBroken(file, code) {
  const args = ['--stdin', '--stdin-filename', file, '--format', 'json'];
  const { stdout } = spawnSync(join(root, 'node_modules/.bin/eslint'), args, {
    cwd: root,
    input: code,
    encoding: 'utf8',
  });
  return JSON.parse(stdout)[0].messages.map(({ ruleId }) => ruleId);
}

describe("the workspace's config", () => {
  // Without a cached project graph the boundary rule is skipped.
  beforeAll(() =>
    expect(spawnSync(join(root, 'node_modules/.bin/nx'), ['show', 'projects'], { cwd: root }).status).toBe(0),
  );

  test('refuses an app that makes a producer, imports an app, holds SQL or asks for the kind of CI', () => {
    const code = `
      export { Queue } from 'bullmq';
      export { app } from '@landq/apps/speculate';
      export { sql } from 'kysely';
      export const usesChecks = (config) => config.build.checks;`;
    expect(rulesBroken('apps/runway/src/gate.test.ts', code)).toEqual([
      'landq/publish-only',
      '@nx/enforce-module-boundaries',
      'landq/no-sql',
      'no-restricted-syntax',
    ]);
  });

  test.each([
    ['the planner that imports a lib', 'libs/planner/src/properties.test.ts', '@landq/git'],
    ['a lib that imports a higher layer', 'libs/runs/src/logs.test.ts', '@landq/simulator'],
  ])('refuses %s', (_, file, lib) => {
    expect(rulesBroken(file, `export * from '${lib}';\n`)).toEqual(['@nx/enforce-module-boundaries']);
  });
});

test('a cycle between files is refused, and named', () => {
  const lint = (code) =>
    new Linter({ cwd: root }).verify(
      code,
      { files: ['**/*.ts'], plugins: { landq }, rules: { 'landq/no-cycle': 'error' } },
      join(root, 'libs/faults/src/faults.ts'),
    );
  expect(lint("import './index';").map(({ message }) => message)).toEqual([
    'This import leads back to this file: index.ts → faults.ts.',
  ]);
  expect(lint("import '../../planner/src/scopes';")).toEqual([]);
});
