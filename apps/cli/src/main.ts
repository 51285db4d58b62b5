#!/usr/bin/env node
import { ApiError } from '@landq/client';
import { UserError } from '@landq/faults';
import { Command, CommanderError } from 'commander';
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
import { addToken } from './commands/token';
import { addUp } from './commands/up';
import { addWatch } from './commands/watch';
import { EXIT } from './exit';
import { printError } from './output';

const COMMANDS = [
  addDemo,
  addInit,
  addDoctor,
  addUp,
  addLand,
  addRequestCommands,
  addWatch,
  addLogs,
  addQueueCommands,
  addDlq,
  addGreen,
  addAgent,
  addToken,
  addSimulate,
];

function exitCodeFor(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.wrongCall;
  printError(error);
  const wrongCall = error instanceof UserError || (error instanceof ApiError && error.isCallersFault);
  return wrongCall ? EXIT.wrongCall : EXIT.fault;
}

// A reader such as `head` may leave early.
process.stdout.on('error', () => process.exit(0));

const program = new Command('landq')
  .description('A speculative merge queue: it builds changes in parallel, and lands only what passed.')
  .exitOverride();
for (const add of COMMANDS) add(program);

void program
  .parseAsync()
  .catch((error: unknown) => (process.exitCode = exitCodeFor(error)))
  // Idle connections would keep the process alive; what is left to write goes out first.
  .then(() => process.stdout.write('', () => process.exit()));
