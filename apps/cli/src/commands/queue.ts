import type { Command } from 'commander';
import { clientCommand, type ClientOptions, connectQueue, wholeNumber } from '../connect';
import { clock, firstLine, headed, print, tinted } from '../output';

type WithReason = ClientOptions & { reason?: string };

export function addQueueCommands(program: Command): void {
  clientCommand(program, 'pause', 'keep building, and land nothing', 'landq pause --reason "release freeze"')
    .option('--reason <text>', 'shown to everyone who waits')
    .action(async (options: WithReason) => {
      print(
        options,
        await (await connectQueue(options)).pause(options.reason),
        ({ name }) => `${name} is paused.`,
      );
    });

  clientCommand(program, 'resume', 'land again, and retry whatever had stopped the queue', 'landq resume')
    .option('--reason <text>', 'for the event log')
    .action(async (options: WithReason) => {
      print(
        options,
        await (await connectQueue(options)).resume(options.reason),
        ({ name }) => `${name} is running.`,
      );
    });

  clientCommand(program, 'messages', 'show the message ledger, newest first', 'landq messages --limit 20')
    .option('--limit <n>', 'at most this many', wholeNumber)
    .option('--cursor <cursor>', 'the nextCursor of the page before')
    .action(async (options: ClientOptions & { limit?: number; cursor?: string }) => {
      const page = await (
        await connectQueue(options)
      ).messages({ limit: options.limit, cursor: options.cursor });
      const rows = page.items.map(({ createdAt, topic, id, state, fault }) => [
        clock(createdAt),
        topic,
        id,
        tinted(state),
        state === 'consumed' ? '' : firstLine(fault ?? ''),
      ]);
      print(options, page, () => headed(['TIME', 'TOPIC', 'INTENT ID', 'STATE', ''], rows, 'No messages.'));
    });
}
