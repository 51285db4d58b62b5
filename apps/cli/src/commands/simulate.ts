import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '@landq/faults';
import {
  type Change,
  detectScopes,
  formatTrace,
  generate,
  type HistoryOptions,
  parseTrace,
  POLICIES,
  type PolicyName,
  simulate,
  tableOf,
  traceFromGit,
  withoutForecast,
  type WorkloadName,
  WORKLOADS,
} from '@landq/simulator';
import { type Command, Option } from 'commander';
import { withExample } from '../connect';

interface Options {
  trace?: string;
  fromGit?: string;
  workload?: WorkloadName;
  budget?: number[];
  maxChangesPerBuild?: number;
  policy?: PolicyName;
  json?: boolean;
  saveTrace?: string;
  forecasts: boolean;
  config?: string;
  queue?: string;
  seed: number;
  ref: string;
  commits: number;
  scopeDepth: number;
  buildSec: number;
  broken: number;
  flaky: number;
}

export function addSimulate(program: Command): void {
  const parseBudget = wholeNumberFlag('--budget', 1);
  withExample(
    program.command('simulate'),
    'landq simulate --from-git . --build-sec 600 --budget 2,4,8',
    'landq simulate --trace changes.jsonl --budget 8 --json',
    'landq simulate --workload surge',
  )
    .description('play a trace through the planner and rival policies; needs no server')
    .option('--trace <file>', 'one change a line, as JSON')
    .option('--from-git <repo>', "make the trace from a local repository's history")
    .addOption(new Option('--workload <kind>', 'make a synthetic trace').choices(Object.keys(WORKLOADS)))
    .option('--budget <n>', 'builds at once; a list such as 2,4,8 compares them', (text) =>
      text.split(',').map(parseBudget),
    )
    .option(
      '--max-changes-per-build <k>',
      'how many changes may share a build (default: 1)',
      wholeNumberFlag('--max-changes-per-build', 1),
    )
    .addOption(new Option('--policy <name>', 'run only this policy').choices(POLICIES))
    .option('--json', 'print one JSON object for each budget (default policy: landq)')
    .option('--save-trace <file>', 'also write the trace')
    .option(
      '--no-forecasts',
      "ignore the trace's estimateSec, so that the planner learns as a live queue does",
    )
    .option(
      '--flaky <share>',
      'the share of builds that flake; landq then reruns failed tests',
      shareFlag('--flaky', 0.9),
      0,
    )
    .option('--seed <n>', 'for what --workload, --from-git and --flaky draw', wholeNumberFlag('--seed', 0), 1)
    .optionsGroup('With --from-git:')
    .option('--ref <ref>', 'the branch to read', 'HEAD')
    .option('--config <file>', "take the scopes from a queue's config (default: the repository's landq.yaml)")
    .option('--queue <name>', 'which queue of that config (default: its first)')
    .option('--commits <n>', 'how many of the latest changes', wholeNumberFlag('--commits', 1), 1000)
    .option(
      '--scope-depth <n>',
      'leading folders that name a scope, in place of a config or a project graph; 0 for no scopes',
      wholeNumberFlag('--scope-depth', 0),
      2,
    )
    .option('--build-sec <n>', 'the median length of a build', wholeNumberFlag('--build-sec', 1), 900)
    .option('--broken <share>', 'the share of changes that fail', shareFlag('--broken', 1), 0.08)
    .action(run);
}

async function run(options: Options, command: Command): Promise<void> {
  const sources = [options.trace, options.fromGit, options.workload].filter((given) => given !== undefined);
  if (sources.length !== 1) {
    throw new UserError('usage', 'Give exactly one of --trace, --from-git and --workload.');
  }
  const preset = options.workload && WORKLOADS[options.workload];
  const budgets = options.budget ?? (preset && [preset.budget]);
  if (!budgets) throw new UserError('usage', 'Give --budget, the number of builds that may run at once.');
  const maxChangesPerBuild = options.maxChangesPerBuild ?? preset?.maxChangesPerBuild ?? 1;

  const given = await loadTrace(options, command.getOptionValueSource('scopeDepth') === 'cli');
  const trace = options.forecasts ? given : given.map(withoutForecast);
  if (options.saveTrace)
    await writeFile(options.saveTrace, formatTrace(trace)).catch(throwFileError('write', options.saveTrace));

  const hasPushes = trace.some(({ pushedSec }) => pushedSec !== undefined);
  const compared = POLICIES.filter((policy) => hasPushes || policy !== 'checked');
  const policies = options.policy || options.json ? [options.policy ?? 'landq'] : compared;
  for (const budget of budgets) {
    const flakiness = { share: options.flaky, seed: options.seed };
    const results = policies.map((policy) =>
      simulate(trace, { budget, maxChangesPerBuild }, policy, { flakiness }),
    );
    const title = `${trace.length} changes, budget ${budget}, at most ${maxChangesPerBuild} to a build`;
    console.log(options.json ? JSON.stringify(results[0]) : `${title}\n${tableOf(results)}\n`);
  }
  if (options.json) return;
  if (options.fromGit)
    console.log('Arrivals and scopes come from git; build lengths and failures are drawn.');
  if (trace.some(({ estimateSec }) => estimateSec !== undefined))
    console.log(
      "The planner was given the trace's forecasts. A live queue learns its own: try --no-forecasts.",
    );
  if (options.policy !== 'landq')
    console.log('The rivals are models of published algorithms, not the products.');
}

/** The scopes of the queue's config, or else those of the repository's project graph, if it has one. */
async function scopesFor(repo: string, { config, queue, ref }: Options): Promise<HistoryOptions['scopes']> {
  const file = config ?? join(repo, 'landq.yaml');
  if (!config && !queue && !existsSync(file)) return detectScopes(repo, ref);
  return (await import('../config-file')).readQueue(file, queue).scopes;
}

async function loadTrace(options: Options, usesFolders: boolean): Promise<Change[]> {
  const { trace = '', fromGit, workload, seed, buildSec } = options;
  if (workload) return generate(WORKLOADS[workload], seed);
  if (fromGit !== undefined) {
    const scopes = usesFolders ? undefined : await scopesFor(fromGit, options);
    if (scopes === 'nx')
      console.error("Installing the repository's packages in a scratch folder, to ask Nx for its graph.");
    return traceFromGit(fromGit, { ...options, scopes, medianBuildSec: buildSec });
  }
  return parseTrace(await readFile(trace, 'utf8').catch(throwFileError('read', trace)), trace);
}

const throwFileError =
  (verb: string, file: string) =>
  (error: Error): never => {
    throw new UserError('bad-file', `Cannot ${verb} ${file}: ${error.message}`);
  };

const wholeNumberFlag =
  (flag: string, minimum: number) =>
  (text: string): number => {
    if (/^\s*\d{1,9}\s*$/.test(text) && Number(text) >= minimum) return Number(text);
    throw new UserError('usage', `${flag} takes a whole number from ${minimum} up, not "${text}".`);
  };

const shareFlag =
  (flag: string, maximum: number) =>
  (text: string): number => {
    if (text.trim() !== '' && Number(text) >= 0 && Number(text) <= maximum) return Number(text);
    throw new UserError('usage', `${flag} takes a share from 0 to ${maximum}, such as 0.05, not "${text}".`);
  };
