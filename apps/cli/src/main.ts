#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import addCompletion from '@bomb.sh/tab/commander';
import { Command } from 'commander';
import { addActivity } from './commands/activity';
import { addAgent } from './commands/agent';
import { addArtifacts } from './commands/artifacts';
import { addBackup } from './commands/backup';
import { addDlq } from './commands/dlq';
import { addForgeCommands } from './commands/forge';
import { addFreezeCommands } from './commands/freeze';
import { addGreen } from './commands/green';
import { addLand } from './commands/land';
import { addLocalCommands } from './commands/local';
import { addLogin } from './commands/login';
import { addLogs } from './commands/logs';
import { addQueueCommands } from './commands/queue';
import { addReload } from './commands/reload';
import { addRequestCommands } from './commands/requests';
import { addSimulate } from './commands/simulate';
import { addStats } from './commands/stats';
import { addTestCommands } from './commands/tests';
import { addToken } from './commands/token';
import { addTry } from './commands/try';
import { addWatch } from './commands/watch';
import { withExample } from './connect';
import { exitCodeFor, printError } from './errors';

/** Each of these only declares its commands. Code that is slow to load is imported when a command runs. */
const COMMANDS = [
  addLocalCommands,
  addForgeCommands,
  addBackup,
  addLand,
  addTry,
  addRequestCommands,
  addWatch,
  addLogs,
  addArtifacts,
  addQueueCommands,
  addFreezeCommands,
  addReload,
  addActivity,
  addStats,
  addDlq,
  addTestCommands,
  addGreen,
  addAgent,
  addLogin,
  addToken,
  addSimulate,
];

// A program that reads our output, such as `head`, may close the pipe early.
process.stdout.on('error', () => process.exit(0));

// This code is bundled into dist/landq.js.
const { version } = JSON.parse(readFileSync(join(__dirname, '../package.json'), 'utf8')) as {
  version: string;
};

const program = new Command('landq')
  .description('A speculative merge queue: it builds changes in parallel, and lands only what passed.')
  .version(version, '-V, --version', 'print the version')
  .exitOverride();
for (const add of COMMANDS) add(program);
addCompletion(program, { completionCommandName: 'completion' });
for (const command of program.commands)
  if (command.name() === 'completion')
    withExample(command, 'source <(landq completion bash)').description(
      'print a script that completes commands and flags in a shell',
    );

void program
  .parseAsync()
  .catch((error: unknown) => {
    printError(error);
    process.exitCode = exitCodeFor(error);
  })
  // Idle connections would keep the process alive, so exit as soon as stdout has been flushed.
  .then(() => process.stdout.write('', () => process.exit()));
