import { allOf } from '@landq/client';
import type { TestState, TestView } from '@landq/contracts';
import { UserError } from '@landq/faults';
import type { Command } from 'commander';
import { clientCommand, type ClientOptions, connectQueue } from '../connect';
import {
  colours,
  colourStatus,
  firstLine,
  formatSeconds,
  print,
  sanitize,
  table,
  tableWithHeaders,
} from '../terminal';
import { parseFutureTime } from '../times';

type QuarantineOptions = ClientOptions & {
  reason?: string;
  until?: string;
  classname?: string;
  lift?: boolean;
};

function flakyRow({
  id,
  label,
  state,
  flakes,
  runs,
  rejections,
  ciSec,
  waitSec,
  history,
}: TestView): string[] {
  const builds = history.filter(({ kind }) => kind === 'build').slice(0, 3);
  return [
    id,
    colourStatus(state),
    `${flakes} in ${runs}`,
    String(rejections),
    ...[ciSec, waitSec].map(formatSeconds),
    builds.map((build) => build.id).join(', '),
    firstLine(label),
  ];
}

function describeTest(test: TestView): string {
  const { label, state, runs, failures, flakes, ciSec, waitSec, message, history, quarantine } = test;
  const failureRows = history.map(({ at, kind, id, outcome }) => [
    `  ${at}`,
    `${kind} ${id}`,
    outcome.replace('-', ' its '),
  ]);
  return [
    `${colours.bold(firstLine(label))} ${colourStatus(state)}`,
    `In ${runs} runs it failed ${failures} times and flaked ${flakes}, at a cost of ${formatSeconds(ciSec)} of CI and ${formatSeconds(waitSec)} of waiting.`,
    ...(test.rejections > 0
      ? [`Requests that it rejected, and that later landed unchanged: ${test.rejections}.`]
      : []),
    ...(quarantine
      ? [`${quarantine.by} quarantined it until ${quarantine.until}: ${firstLine(quarantine.reason)}`]
      : []),
    table(failureRows),
    sanitize(message).replace(/^/gm, '  | '),
  ].join('\n');
}

async function showFlaky(id: string | undefined, options: ClientOptions & { all?: boolean }): Promise<void> {
  const client = await connectQueue(options);
  const states: TestState[] = options.all || id ? [] : ['flaky', 'quarantined'];
  const items = await allOf((page) => client.tests({ ...page, state: states.join() }));
  if (id === undefined) {
    const headers = ['ID', 'STATE', 'FLAKES', 'REJECTED', 'CI TIME', 'WAITING', 'LAST FAILED IN', 'TEST'];
    return print(options, { items, nextCursor: null }, () =>
      tableWithHeaders(headers, items.map(flakyRow), 'No flaky tests.'),
    );
  }
  const test = items.find((known) => [known.id, known.label, known.name].includes(id));
  if (!test) throw new UserError('not-found', `No test named ${JSON.stringify(id)} has failed.`);
  print(options, test, describeTest);
}

async function quarantine(test: string | undefined, options: QuarantineOptions): Promise<void> {
  const { reason, until, classname, lift } = options;
  const client = await connectQueue(options);
  if (test === undefined) {
    const items = await allOf((page) => client.tests({ ...page, state: 'quarantined' }));
    const rows = items.map(({ id, label, quarantine: held }) =>
      [id, label, held?.until, held?.by, held?.reason].map((text) => firstLine(text ?? '')),
    );
    return print(options, { items, nextCursor: null }, () =>
      tableWithHeaders(['ID', 'TEST', 'UNTIL', 'BY', 'REASON'], rows, 'No test is quarantined.'),
    );
  }
  if (lift)
    return print(
      options,
      await client.liftQuarantine(test, reason),
      ({ label }) => `${firstLine(label)} counts again.`,
    );
  if (!reason || !until)
    throw new UserError('usage', 'A quarantine needs --reason and --until, such as --until 7d.');
  print(
    options,
    await client.quarantine({ test, classname, reason, until }),
    ({ label }) =>
      `${firstLine(label)} is quarantined until ${until}. Builds are told to leave it out; one in which it still fails does not pass.`,
  );
}

export function addTestCommands(program: Command): void {
  clientCommand(
    program,
    'flaky [test]',
    "rank flaky tests by what they cost, or show one test's history",
    'landq flaky',
    'landq flaky 3fa85f6457174562',
  )
    .option('--all', 'also the tests that have only failed')
    .action(showFlaky);

  clientCommand(
    program,
    'quarantine [test]',
    'tell builds to leave a test out; with no test, list the quarantined ones',
    `landq quarantine 'cart › adds up' --reason 'races with the clock' --until 7d`,
    `landq quarantine 'cart › adds up' --lift`,
  )
    .option('--reason <text>', 'why')
    .option('--until <time>', 'when it expires: a length such as 7d, or a date', parseFutureTime)
    .option('--classname <name>', 'for a test that has not failed yet')
    .option('--lift', 'end its quarantine now')
    .action(quarantine);
}
