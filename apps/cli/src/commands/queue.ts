import { colourStatus, firstLine, print, tableWithHeaders, timeOfDay } from '@landq/terminal';
import type { Command } from 'commander';
import { clientCommand, type ClientOptions, connectQueue, wholeNumber, type WithReason } from '../connect';

export function addQueueCommands(program: Command): void {
  clientCommand(program, 'pause', 'keep building, and land nothing', 'landq pause --reason "release freeze"')
    .option('--reason <text>', 'shown to everyone who waits')
    .action(async (options: WithReason) => {
      const client = await connectQueue(options);
      print(options, await client.pause(options.reason), ({ name }) => `${name} is paused.`);
    });

  clientCommand(program, 'resume', 'land again, and retry whatever had stopped the queue', 'landq resume')
    .option('--reason <text>', 'why, for the activity list')
    .action(async (options: WithReason) => {
      const client = await connectQueue(options);
      print(
        options,
        await client.resume(options.reason),
        ({ name, freezes }) => `${name} is ${freezes.length > 0 ? 'resumed, but still frozen' : 'running'}.`,
      );
    });

  clientCommand(program, 'messages', 'show the message ledger, newest first', 'landq messages --limit 20')
    .option('--limit <n>', 'at most this many', wholeNumber)
    .option('--cursor <cursor>', 'the nextCursor of the page before')
    .action(async (options: ClientOptions & { limit?: number; cursor?: string }) => {
      const client = await connectQueue(options);
      const page = await client.messages({ limit: options.limit, cursor: options.cursor });
      const rows = page.items.map(({ createdAt, topic, id, state, fault }) => [
        timeOfDay(createdAt),
        topic,
        id,
        colourStatus(state),
        state === 'consumed' ? '' : firstLine(fault ?? ''),
      ]);
      print(options, page, () =>
        tableWithHeaders(['TIME', 'TOPIC', 'INTENT ID', 'STATE', ''], rows, 'No messages.'),
      );
    });
}
