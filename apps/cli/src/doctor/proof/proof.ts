import { stripVTControlCharacters } from 'node:util';
import { UserError } from '@landq/faults';
import { type Finding, ok, problem, warning } from '@landq/forges';
import { EVERY_SCOPE, isEvery, type Reach } from '@landq/planner';
import pLimit from 'p-limit';
import { type CommitFiles, filesOf } from '../../project/commit-files';
import { kindOfName, kindsOf } from '../../project/kinds';
import { languagesOf } from '../../project/languages';
import { reachOf } from '../../project/reach';
import { exactSeconds } from '../../terminal';
import type { QueueAccess, Target } from '../queue-access';
import { inWorkshop, type Workshop } from '../workshop';
import { type Break, chooseBreaks, commitBreak } from './breaks';
import { causeIn } from './causes';
import { Trial, type TrialJob, type TrialResult } from './trial';
import { versionAdvice } from './versions';

/** Hears of each finding, and of each job as it starts. */
export interface Listener {
  report(finding: Finding): void;
  progress(line: string): void;
}

const LINES_SHOWN = 15;

/** `quoted` holds the lines that have explained earlier failures. The same cause is not shown at length again. */
function failureOf(
  job: TrialJob,
  { ending, log }: TrialResult,
  branch: string,
  quoted: Set<string>,
  advice: string[],
): Finding {
  const text = stripVTControlCharacters(log).replaceAll('\r', '');
  const { line, fix } =
    ending.status === 'timed-out'
      ? { line: '', fix: 'Raise "timeout", or see that the command ends by itself.' }
      : causeIn(text, Object.keys(job.settings.env ?? {}), advice);
  const tail = text
    .split('\n')
    .filter((one) => one.trim())
    .slice(-LINES_SHOWN)
    .map((one) => one.slice(0, 300));
  const whole = line && !tail.some((one) => one.includes(line.slice(0, 200))) ? [line, '…', ...tail] : tail;
  const shown = line && quoted.has(line) ? [line] : whole;
  if (line) quoted.add(line);
  const detail = 'detail' in ending ? ending.detail : 'it was stopped';
  return problem(
    'build',
    [`The job ${job.label} fails on ${branch} (${detail}).`, ...shown.map((one) => `| ${one}`)].join('\n'),
    fix,
  );
}

function describe({ language, part, paths }: Break): string {
  const [first] = paths;
  if (paths.length === 1) return `a break of ${first}`;
  return `a break of ${paths.length} ${language.name} files${part === '.' ? '' : ` in ${part}`}, such as ${first}`;
}

class Proof {
  /** How long each job took on the target. */
  private readonly seconds = new Map<string, number>();

  constructor(
    private readonly access: QueueAccess,
    private readonly target: Target,
    private readonly workshop: Workshop,
    private readonly trial: Trial,
    private readonly files: CommitFiles,
    private readonly listener: Listener,
  ) {}

  async run(): Promise<void> {
    if (!(await this.passes())) return;
    const breaks = chooseBreaks(this.files, this.access.config);
    if (breaks.length === 0)
      this.listener.report(
        warning(
          'breaks',
          'No source file is in a language that landq knows, so it is not proved that a job can fail.',
          'Submit a broken change with `landq try`.',
        ),
      );
    for (const one of breaks) this.listener.report(await this.notices(one));
  }

  private async reachOf(head: string, scopes: readonly string[]): Promise<Reach> {
    const { tip } = this.target;
    return {
      scopes,
      listed: isEvery(scopes)
        ? await this.workshop.analyser.list({ target: tip, from: tip, to: head })
        : undefined,
    };
  }

  /** Runs every job on the target. */
  private async passes(): Promise<boolean> {
    const { branch, tip } = this.target;
    const jobs = this.trial.jobsFor(await this.reachOf(tip, [EVERY_SCOPE])).filter(({ command }) => command);
    const limit = pLimit(this.trial.width);
    const quoted = new Set<string>();
    let advice: Promise<string[]> | undefined;
    let isSetupBroken = false;
    const passed = jobs.map((job, at) =>
      limit(async () => {
        if (isSetupBroken) return false;
        const result = await this.trial.run(job, tip, () =>
          this.listener.progress(`${job.label} on ${branch} (${at + 1} of ${jobs.length})`),
        );
        const { ending, seconds } = result;
        this.seconds.set(job.label, seconds);
        // All jobs share the steps before their commands, so one such failure is enough.
        if (isSetupBroken) return false;
        isSetupBroken = 'detail' in ending && /^(set-up|submodules|LFS files):/.test(ending.detail);
        const hasPassed = ending.status === 'passed';
        this.listener.report(
          hasPassed
            ? ok('build', `The job ${job.label} passes on ${branch}, in ${exactSeconds(seconds)}.`)
            : failureOf(job, result, branch, quoted, await (advice ??= versionAdvice(this.files))),
        );
        return hasPassed;
      }),
    );
    await Promise.allSettled(passed);
    return (await Promise.all(passed)).every(Boolean);
  }

  /** Whether a job runs tests that would load a break's files, as far as its commands and its name tell. */
  private async tests(
    { command = '', settings }: TrialJob,
    { language }: Break,
  ): Promise<boolean | undefined> {
    const reached = await reachOf(this.files, command).catch(() => []);
    const [kinds, languages] = [kindsOf(reached), languagesOf(reached)];
    if (kinds.has('test') || kindOfName(settings.rule?.name ?? '') === 'test')
      return languages.length === 0 || languages.includes(language) || undefined;
    return kinds.has(undefined) || kinds.size === 0 ? undefined : false;
  }

  /** Runs the jobs that a break would get, the tests first, until one fails. */
  private async notices(broken: Break): Promise<Finding> {
    const { tip } = this.target;
    const head = await commitBreak(this.access.clone, tip, broken);
    const { scopes } = await this.workshop.analyser.affected({ target: tip, from: tip, to: head });
    const all = this.trial.jobsFor(await this.reachOf(head, scopes));
    const local = all
      .filter(({ command }) => command)
      .sort((a, b) => (this.seconds.get(a.label) ?? 0) - (this.seconds.get(b.label) ?? 0));
    const tests: TrialJob[] = [];
    for (const job of local) if (await this.tests(job, broken)) tests.push(job);

    const what = describe(broken);
    const fix = `Add a job that tests ${broken.part === '.' ? `the ${broken.language.name} code` : broken.part}. If there is one, see that its filters match, and that it imports the checkout and no installed copy.`;
    for (const job of new Set([...tests, ...local])) {
      const { ending } = await this.trial.run(job, head, () =>
        this.listener.progress(`${job.label} on ${what}`),
      );
      if (ending.status === 'passed') continue;
      if (ending.status === 'no-verdict')
        return problem(
          'breaks',
          `The job ${job.label} gave no verdict on ${what}: ${ending.detail}.`,
          'Run this again.',
        );
      const mayBeTest = tests.length === 0 && (await this.tests(job, broken)) === undefined;
      if (tests.includes(job) || mayBeTest || !broken.hasTests)
        return ok('breaks', `The job ${job.label} notices ${what}.`);
      return problem('breaks', `No test notices ${what}. Only the job ${job.label} does.`, fix);
    }
    return all.length > local.length
      ? warning(
          'breaks',
          `No job that landq runs itself notices ${what}.`,
          'See that your other CI tests those files.',
        )
      : problem('breaks', `No job notices ${what}, so it would land.`, fix);
  }
}

/** Shows that a queue's jobs pass on its target, and that they fail when source files are broken. */
export async function prove(access: QueueAccess, target: Target, listener: Listener): Promise<void> {
  // A signal stops the jobs first, so that their checkouts are removed.
  const stop = new AbortController();
  const onSignal = (): void =>
    stop.abort(new UserError('stopped', 'It was stopped before the jobs had ended.'));
  process.once('SIGINT', onSignal).once('SIGTERM', onSignal);
  await inWorkshop(access, target, async (workshop) => {
    const trial = new Trial(access, target, workshop, stop.signal);
    if (!trial.jobsFor({ scopes: [EVERY_SCOPE] }).some(({ command }) => command))
      return listener.report(
        warning(
          'build',
          'Every job runs on other CI or on Kubernetes, so none was run here.',
          'Try a change with `landq try`.',
        ),
      );
    const files = await filesOf(target.tip, (args) => access.clone.git(args));
    await new Proof(access, target, workshop, trial, files, listener).run();
  }).finally(() => process.off('SIGINT', onSignal).off('SIGTERM', onSignal));
}
