import { setTimeout as delay } from 'node:timers/promises';
import type { TryView } from '@landq/contracts';
import type { Command } from 'commander';
import { clientCommand, type ClientOptions, connectQueue } from '../connect';
import { colourStatus, EXIT, print, sanitize } from '../terminal';

const POLL_MS = 500;

const describe = ({ id, status, message }: TryView): string =>
  `try ${id} ${colourStatus(status)}: ${sanitize(message)}`;

async function runTry(changes: string[], options: ClientOptions & { wait?: boolean }): Promise<void> {
  const client = await connectQueue(options, changes[0]);
  let current = await client.submitTry(changes);
  for (let shown = ''; options.wait && current.endedAt === null; await delay(POLL_MS)) {
    if (!options.json && current.message !== shown) console.log(describe(current));
    shown = current.message;
    current = await client.try(current.id);
  }
  print(options, current, describe);
  if (options.wait && current.status !== 'passed') process.exitCode = EXIT.unsuccessful;
}

export function addTry(program: Command): void {
  clientCommand(
    program,
    'try <change...>',
    'build changes on the target, and land nothing',
    'landq try my-branch --wait',
  )
    .option('--wait', 'stay until it ends; exit 1 unless it passes')
    .action(runTry);
}
