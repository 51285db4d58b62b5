import type { QueueView } from '@landq/contracts';
import type { Command } from 'commander';
import { clientCommand, type ClientOptions, connectQueue, wholeNumber, type WithReason } from '../connect';
import { colourStatus, firstLine, print, tableWithHeaders, timeOfDay } from '../terminal';

function describeResumed({ name, pauses, freezes }: QueueView): string {
  if (pauses.length === 0)
    return `${name} is ${freezes.length > 0 ? 'resumed, but still frozen' : 'running'}.`;
  const rows = pauses.map(({ kind, owner, reason }) => [
    firstLine(owner),
    firstLine(reason ?? ''),
    firstLine(kind === 'pause' ? `landq resume --owner ${owner}` : 'landq resume'),
  ]);
  return `${name} is still paused.\n${tableWithHeaders(['BY', 'REASON', 'TO LIFT IT'], rows, '')}`;
}

export function addQueueCommands(program: Command): void {
  clientCommand(program, 'pause', 'keep building, and land nothing', 'landq pause --reason "release freeze"')
    .option('--reason <text>', 'shown to everyone who waits')
    .action(async (options: WithReason) => {
      const client = await connectQueue(options);
      print(options, await client.pause(options.reason), ({ name }) => `${name} is paused.`);
    });

  clientCommand(
    program,
    'resume',
    "lift your pause and landq's own, and retry whatever had stopped the queue",
    'landq resume',
    'landq resume --owner alice --reason "the incident is over"',
  )
    .option('--owner <name>', "lift this person's pause instead")
    .option('--reason <text>', 'why, for the activity list')
    .action(async (options: WithReason & { owner?: string }) => {
      const client = await connectQueue(options);
      print(options, await client.resume(options.reason, options.owner), describeResumed);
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
