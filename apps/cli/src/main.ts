#!/usr/bin/env node
import { Command } from 'commander';
import { addAgent } from './commands/agent';
import { addDemo } from './commands/demo';
import { addDlq } from './commands/dlq';
import { addDoctor } from './commands/doctor';
import { addGreen } from './commands/green';
import { addInit } from './commands/init';
import { addLand } from './commands/land';

import { addLogs } from './commands/logs';
import { addQueueCommands } from './commands/queue';
import { addRequestCommands } from './commands/requests';
import { addSimulate } from './commands/simulate';
import { addTestCommands } from './commands/tests';
import { addToken } from './commands/token';
import { addTry } from './commands/try';
import { addUp } from './commands/up';
import { addWatch } from './commands/watch';
import { exitCodeFor, printError } from './errors';

/** Each of these only declares its commands. Code that is slow to load is imported when a command runs. */
const COMMANDS = [
  addDemo,
  addInit,
  addDoctor,
  addUp,
  addLand,
  addTry,
  addRequestCommands,
  addWatch,
  addLogs,
  addQueueCommands,
  addDlq,
  addTestCommands,
  addGreen,
  addAgent,
  addToken,
  addSimulate,
];

// A program that reads our output, such as `head`, may close the pipe early.
process.stdout.on('error', () => process.exit(0));

const program = new Command('landq')
  .description('A speculative merge queue: it builds changes in parallel, and lands only what passed.')
  .exitOverride();
for (const add of COMMANDS) add(program);

void program
  .parseAsync()
  .catch((error: unknown) => {
    printError(error);
    process.exitCode = exitCodeFor(error);
  })
  // Idle connections would keep the process alive, so exit as soon as stdout has been flushed.
  .then(() => process.stdout.write('', () => process.exit()));
