import type { DeadLetterView } from '@landq/contracts';
import type { Command } from 'commander';
import {
  clientCommand,
  type ClientOptions,
  connectQueue,
  REASON_OPTION,
  wholeNumber,
  withClientOptions,
  withExample,
  type WithReason,
} from '../connect';
import { firstLine, print, sanitize, table, tableWithHeaders } from '../terminal';

const explain = (letter: DeadLetterView): string =>
  table([
    ['dead letter', `${letter.id}, from ${letter.createdAt}`],
    ['message', `${letter.intentId} on ${letter.topic}`],
    ['payload', sanitize(letter.payload)],
    ['error', sanitize(letter.error)],
    ['names', letter.entity ?? 'nobody: a fault of the whole queue'],
    ['done', letter.resolution ?? 'Nothing yet: is dlq running?'],
    ['redriven', letter.redrivenAt ?? 'no'],
    ['closed', letter.closedAt ? `${letter.closedAt}: ${sanitize(letter.outcome ?? '')}` : 'no'],
  ]);

export function addDlq(program: Command): void {
  const dlq = withExample(
    program.command('dlq'),
    'landq dlq',
    'landq dlq explain 3',
    'landq dlq redrive 3',
    'landq dlq dismiss 3',
  ).description('list, explain, redrive and dismiss the messages that landq gave up on');

  const list = dlq.command('list', { isDefault: true }).description('list dead letters, newest first');
  withClientOptions(withExample(list, 'landq dlq list --json')).action(async (options: ClientOptions) => {
    const client = await connectQueue(options);
    const page = await client.deadLetters({ limit: 500 });
    const rows = page.items.map(({ id, topic, intentId, redrivenAt, closedAt, error }) => [
      String(id),
      topic,
      intentId,
      redrivenAt ? 'yes' : 'no',
      closedAt ? 'closed' : 'open',
      firstLine(error),
    ]);
    print(options, page, () =>
      tableWithHeaders(['ID', 'TOPIC', 'INTENT ID', 'REDRIVEN', 'STATE', 'ERROR'], rows, 'No dead letters.'),
    );
  });

  clientCommand(dlq, 'explain', 'show what failed, and what was done about it', 'landq dlq explain 3')
    .argument('<id>', "the dead letter's number", wholeNumber)
    .action(async (id: number, options: ClientOptions) => {
      const client = await connectQueue(options);
      print(options, await client.deadLetter(id), explain);
    });

  clientCommand(dlq, 'redrive', 'deliver a dead letter again', 'landq dlq redrive 3')
    .argument('<id>', "the dead letter's number", wholeNumber)
    .option(...REASON_OPTION)
    .action(async (id: number, options: WithReason) => {
      const client = await connectQueue(options);
      const letter = await client.redrive(id, options.reason);
      const ended = letter.endedRequest
        ? ` But ${letter.endedRequest} has ended, so that does not move it. Run: landq retry ${letter.endedRequest}`
        : '';
      const hint = (await client.read()).paused
        ? ' The queue is still paused: `landq resume` lets it land.'
        : '';
      print(
        options,
        letter,
        () => `${letter.intentId} was published again on ${letter.topic}.${hint}${ended}`,
      );
    });

  clientCommand(dlq, 'dismiss', 'close a dead letter without delivering it', 'landq dlq dismiss 3')
    .argument('<id>', "the dead letter's number", wholeNumber)
    .option(...REASON_OPTION)
    .action(async (id: number, options: WithReason) => {
      const client = await connectQueue(options);
      print(
        options,
        await client.dismissDeadLetter(id, options.reason),
        () => `Dead letter ${id} is closed.`,
      );
    });
}
