import { describeAccuracy, percentChange, WAIT_LABELS } from '@landq/client';
import {
  jobLabel,
  type ReplayView,
  StatsPeriod,
  type StatsView,
  type StatsWindow,
  type Tally,
  type Waited,
} from '@landq/contracts';
import { type Command, Option } from 'commander';
import { clientCommand, type ClientOptions, connectQueue, wholeNumber } from '../connect';
import { colours, exactSeconds, firstLine, localTime, print, table, tableWithHeaders } from '../terminal';
import { parsePastTime } from '../times';

type Options = ClientOptions & StatsWindow & { replay?: boolean; budget?: number };

const BAR_WIDTH = 40;
/** One for each of WAIT_LABELS. They differ without colour too. */
const MARKS = ['░', '▒', '█', '▓', '#', '·'];

const totalOf = (waited: Waited): number => Object.values(waited).reduce((sum, sec) => sum + sec, 0);
const bar = (part: number, sec: number, longest: number): string =>
  String(MARKS[part]).repeat(Math.round((BAR_WIDTH * sec) / longest) || 0);

const partRows = (waited: Waited): string[][] =>
  WAIT_LABELS.map(([key, label], part) => [
    `  ${MARKS[part]} ${label}`,
    exactSeconds(waited[key]),
    bar(part, waited[key], totalOf(waited)),
  ]);

function stepRows(steps: Tally[]): string[][] {
  const longest = Math.max(...steps.map(({ waited }) => (waited ? totalOf(waited) : 0)));
  return steps.flatMap(({ from, landed, waited }) =>
    waited
      ? [
          [
            `  ${localTime(from)}`,
            `${landed} landed`,
            exactSeconds(totalOf(waited)),
            WAIT_LABELS.map(([key], part) => bar(part, waited[key], longest)).join(''),
          ],
        ]
      : [],
  );
}

const section = (title: string, rows: string[][]): string[] =>
  rows.length > 0 ? ['', colours.bold(title), table(rows)] : [];

function describeStats(stats: StatsView): string {
  const { total, steps, slowestChanges, slowestScopes, slowestJobs, buildsSince } = stats;
  const { from, to, landed, rejected, cancelled, errors, p50Sec, p95Sec, builds, ciSec, waited } = total;
  const delay = ({ heldUp, heldUpSec }: { heldUp: number; heldUpSec: number }): string =>
    `held up ${heldUp} for ${exactSeconds(heldUpSec)} in all`;
  return [
    `${localTime(from)} to ${localTime(to)}: ${landed} landed, ${rejected} rejected, ${cancelled} cancelled, ${errors} ended in an error.`,
    ...(p50Sec === null || p95Sec === null
      ? []
      : [`Time to land: median ${exactSeconds(p50Sec)}, and 95% within ${exactSeconds(p95Sec)}.`]),
    `CI: ${builds} builds in ${exactSeconds(ciSec)}${buildsSince ? `, counting only those since ${localTime(buildsSince)}` : ''}.`,
    ...(total.savedCiSec > 0 ? [`Reusing results saved ${exactSeconds(total.savedCiSec)} of CI.`] : []),
    ...section('What a landed change waited for, on average', waited ? partRows(waited) : []),
    ...section('Over time', stepRows(steps)),
    ...section(
      'Jobs that set the wait',
      slowestJobs.map((job) => [`  ${firstLine(jobLabel(job))}`, delay(job)]),
    ),
    ...section(
      'Changes that held others up most',
      slowestChanges.map((change) => [`  ${change.request}`, firstLine(change.name), delay(change)]),
    ),
    ...section(
      'Scopes that held others up most',
      slowestScopes.map((scope) => [`  ${firstLine(scope.scope)}`, delay(scope)]),
    ),
  ].join('\n');
}

function describeReplay(replay: ReplayView): string {
  const [present, ...others] = replay.scenarios;
  if (!present) return describeAccuracy(replay);
  const keys = ['p50Sec', 'p95Sec', 'ciSec'] as const;
  const rows = [
    ...[{ ...replay.real, name: 'What happened' }, present].map((row) => [
      row.name,
      ...keys.map((key) => exactSeconds(row[key])),
    ]),
    ...others.map((row) => [
      row.name,
      ...keys.map((key) => `${exactSeconds(row[key])} (${percentChange(row[key], present[key])})`),
    ]),
  ];
  return `${tableWithHeaders(['REPLAY', 'MEDIAN WAIT', '95% WITHIN', 'CI TIME'], rows, '')}\n${describeAccuracy(replay)}`;
}

export function addStats(program: Command): void {
  clientCommand(
    program,
    'stats',
    'show where the time went, and what would have helped',
    'landq stats --period 7d',
    'landq stats --from 2027-01-12 --to 2027-01-13 --replay',
  )
    .addOption(new Option('--period <period>', 'default: 24h').choices(StatsPeriod.options))
    .option('--from <time>', 'a date, or a length such as 3d that is counted back from now', parsePastTime)
    .option('--to <time>', 'default: now', parsePastTime)
    .option('--replay', 'also replay the requests with more slots, shared builds, no flakes and more shards')
    .option('--budget <n>', 'replay with this many slots too', wholeNumber)
    .action(async (options: Options) => {
      const { period, from, to, budget } = options;
      const client = await connectQueue(options);
      const stats = await client.stats({ period, from, to });
      const replay =
        options.replay || budget !== undefined
          ? await client.replay({ from: stats.total.from, to: stats.total.to, budget })
          : undefined;
      print(options, { ...stats, replay }, () =>
        [describeStats(stats), ...(replay ? [describeReplay(replay)] : [])].join('\n\n'),
      );
    });
}
