import type { FreezeView } from '@landq/contracts';
import { UserError } from '@landq/faults';
import type { Command } from 'commander';
import { clientCommand, connectQueue, REASON_OPTION, wholeNumber, type WithReason } from '../connect';
import { firstLine, localTime, print, tableWithHeaders } from '../terminal';
import { parseFutureTime } from '../times';

type FreezeOptions = WithReason & { from?: string; until?: string; allowPriority?: number };

const row = ({ id, active, from, until, allowPriority, actor, weekly, reason }: FreezeView): string[] => [
  String(id ?? 'weekly'),
  active ? 'now' : localTime(from),
  until ? localTime(until) : 'lifted',
  allowPriority === null ? 'none' : `${allowPriority} or more`,
  firstLine(actor ?? weekly ?? ''),
  firstLine(reason),
];

async function freeze(given: string | undefined, options: FreezeOptions): Promise<void> {
  const { reason = given, from, until, allowPriority } = options;
  const client = await connectQueue(options);
  if (reason === undefined) {
    if (from || until || allowPriority !== undefined)
      throw new UserError('usage', 'A freeze needs --reason.');
    return print(options, await client.freezes(), ({ items }) =>
      tableWithHeaders(
        ['ID', 'FROM', 'UNTIL', 'PRIORITY THAT LANDS', 'SET BY', 'REASON'],
        items.map(row),
        'No freezes. Set one with --reason.',
      ),
    );
  }
  print(options, await client.freeze({ reason, from, until, allowPriority }), (made) => {
    const span = `${made.active ? '' : `from ${localTime(made.from)} `}until ${made.until ? localTime(made.until) : `\`landq unfreeze ${made.id}\``}`;
    return `Freeze ${made.id}: ${client.queue} lands nothing${allowPriority === undefined ? '' : ` below priority ${allowPriority}`} ${span}.`;
  });
}

async function unfreeze(given: number | undefined, options: WithReason): Promise<void> {
  const client = await connectQueue(options);
  const { items } = await client.freezes();
  const ids = items.flatMap(({ id, active }) => (id !== null && active ? id : []));
  if (given === undefined && ids.length > 1)
    throw new UserError('usage', `Name the freeze: ${ids.join(', ')}. \`landq freeze\` lists them.`);
  const id = given ?? ids[0];
  if (id === undefined) {
    const isWeekly = items.some(({ active }) => active);
    throw new UserError(
      'wrong-state',
      isWeekly
        ? 'Only a weekly freeze is in force. Change the config, and run `landq reload`.'
        : `${client.queue} is not frozen.`,
    );
  }
  const lifted = await client.unfreeze(id, options.reason);
  const others = items.filter((other) => other.active && other.id !== id).map(({ reason }) => reason);
  print(options, lifted, () =>
    firstLine(
      `Lifted freeze ${id}.${others.length > 0 ? ` ${client.queue} is still frozen for: ${others.join('; ')}.` : ''}`,
    ),
  );
}

export function addFreezeCommands(program: Command): void {
  clientCommand(
    program,
    'freeze [reason]',
    'keep building, and land only hotfixes; with no reason, list the freezes',
    'landq freeze --reason "release 4.2" --until 2h --allow-priority 100',
  )
    .option('--reason <text>', 'shown to everyone who waits')
    .option('--from <time>', 'a length such as 2h, or a date; default: now', parseFutureTime)
    .option('--until <time>', 'a length such as 2h, or a date; default: until it is lifted', parseFutureTime)
    .option('--allow-priority <n>', 'requests of at least this priority may land', wholeNumber)
    .action(freeze);
  clientCommand(program, 'unfreeze', 'lift a freeze', 'landq unfreeze', 'landq unfreeze 3')
    .argument('[id]', 'default: the only one in force', wholeNumber)
    .option(...REASON_OPTION)
    .action(unfreeze);
}
