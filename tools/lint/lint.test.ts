import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { Linter } from 'eslint';
import onlyDoor from './only-door';

const root = join(__dirname, '../..');

const refusals = (code) =>
  new Linter()
    .verify(code, {
      plugins: { landq: { rules: { 'only-door': onlyDoor } } },
      rules: { 'landq/only-door': 'error' },
    })
    .map(({ messageId }) => messageId);

test.each([
  ["import { Queue as Jobs } from 'bullmq';", 'producer'],
  ["import * as bull from 'bullmq';", 'producer'],
  ["export { FlowProducer } from 'bullmq';", 'producer'],
  ["const bull = require('bullmq');", 'producer'],
  ["import('bullmq/dist/cjs');", 'producer'],
  ["tx.run('INSERT INTO messages (id) VALUES (?)');", 'table'],
  ['tx.run(`update\n  messages SET state = ${state}`);', 'table'],
  ["table('messages', {});", 'table'],
])('%s is refused', (code, why) => expect(refusals(code)).toEqual([why]));

test.each([
  "import { Worker } from 'bullmq';",
  "sql.rows('SELECT id FROM messages');",
  "tx.run('DELETE FROM messages_seen');",
])('%s is allowed', (code) => expect(refusals(code)).toEqual([]));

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

test("the workspace's config refuses a second door, and an app that imports an app", () => {
  // Without a cached project graph the boundary rule is skipped.
  expect(spawnSync(join(root, 'node_modules/.bin/nx'), ['show', 'projects'], { cwd: root }).status).toBe(0);
  const code = "export { Queue } from 'bullmq';\nexport { app } from '@landq/apps/speculate';\n";
  expect(rulesBroken('apps/runway/src/gate.test.ts', code)).toEqual([
    'landq/only-door',
    '@nx/enforce-module-boundaries',
  ]);
  expect(rulesBroken('libs/planner/src/properties.test.ts', "export * from '@landq/git';\n")).toEqual([
    '@nx/enforce-module-boundaries',
  ]);
});
