import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { CommitFiles } from '../../project/commit-files';
import type { Kind } from '../../project/kinds';
import { JAVASCRIPT, type Language, LANGUAGES, languagesOf } from '../../project/languages';
import { makeRules, type Reached, scriptNamedBy } from '../../project/reach';
import { independentCommands } from '../../project/shell';
import { type Packages, packagesIn } from '../packages';
import type { WorkflowChecks } from '../workflows/read';
import { addsPackages, whyUnfit } from '../workflows/unfit';
import { type Check, isCheck, type LeftOut, mayTest, type Step } from './check';
import { manifestCommands, projectFolders } from './manifests';
import { installCommands, needsBuild, scriptCommands, usualNames } from './scripts';
import { stepOf, withoutRepeats } from './steps';
import { type ForeignCall, namedByUnreadCi } from './unread';

/** Tests come first, since a `test` script often runs the others too. */
const KINDS: Kind[] = ['test', 'lint', 'types', 'build'];

/** Turborepo and Nx build what a task needs. */
const buildsByItself = ({ words, via }: Reached): boolean =>
  words.some((word) => /^(turbo|nx)$/.test(word)) || via.some((name) => /build|^pre/.test(name));

/** Collects a project's checks. Its workflows come first, and each later source adds only what is still missing. */
class Finder {
  readonly checks: Check[];
  readonly leftOut: LeftOut[];
  private readonly ciSteps: Step[];
  private readonly wanted: Kind[];

  constructor(
    private readonly files: CommitFiles,
    { checks, leftOut, hasGaps }: WorkflowChecks,
  ) {
    this.checks = [...checks];
    this.leftOut = [...leftOut];
    this.ciSteps = checks.flatMap(({ steps }) => steps);
    // Workflows that test, and were read in full, show which other checks the team demands.
    this.wanted = !hasGaps && checks.some(mayTest) ? ['test'] : KINDS;
  }

  private get steps(): Step[] {
    return this.checks.flatMap(({ steps }) => steps);
  }

  /** Whether a step seems to do this kind of check of a project. The proof shows whether it really does. */
  private covers(step: Step, kind: Kind, language: Language, folder: string): boolean {
    const isFromCi = this.ciSteps.includes(step);
    if (!step.kinds.has(kind)) return false;
    const languages = languagesOf(step.reached);
    // In CI, a command of no known language is taken at its word.
    if (languages.length === 0 ? !isFromCi : !languages.includes(language)) return false;
    const isNamed = step.reached.some(({ words }) => words.some((word) => word.includes(folder)));
    const isOnlyProject = projectFolders(this.files, language).length === 1;
    return step.folder === folder || isNamed || isOnlyProject;
  }

  private missing(language: Language, folder: string): Kind[] {
    return this.wanted.filter(
      (kind) => !this.steps.some((step) => this.covers(step, kind, language, folder)),
    );
  }

  private async stepsOf(scripts: string[], folder: string): Promise<Step[]> {
    const pieces = scripts.flatMap((script) => independentCommands(script) ?? script);
    return Promise.all(pieces.map((script) => stepOf(this.files, script, { folder })));
  }

  /** Its name tells what the last step does, whatever commands that leads to. */
  private add(kind: Kind, from: string, steps: Step[], language?: Language): void {
    const last = steps.at(-1);
    if (!last) return;
    last.kinds.add(kind);
    const isTaken = this.checks.some(({ name }) => name === kind);
    const suffix =
      last.folder === '.' ? isTaken && language?.name.toLowerCase() : posix.basename(last.folder);
    this.checks.push({ name: suffix ? `${kind}-${suffix}` : kind, from, steps });
  }

  /** Whether some step already runs a step's script, or its very command. */
  private isRun({ folder, reached: [first] }: Step): boolean {
    const name = scriptNamedBy(first?.words ?? []);
    const isSame = ({ words, via }: Reached): boolean =>
      (name !== undefined && via.includes(name)) || isDeepStrictEqual(words, first?.words);
    return this.steps.some((step) => step.folder === folder && step.reached.some(isSame));
  }

  private async scriptSteps(packages: Packages, folder: string, kind: Kind): Promise<Step[]> {
    return this.stepsOf(await scriptCommands(this.files, packages, folder, kind), folder);
  }

  /** Adds a package's step after the install and the build that it needs. */
  private async addScript(packages: Packages, kind: Kind, from: string, step: Step): Promise<void> {
    if (this.isRun(step)) return;
    const { folder, reached } = step;
    const buildsFirst =
      kind !== 'build' && needsBuild(this.files, packages, folder) && !reached.some(buildsByItself);
    const before = [
      ...(await this.stepsOf(installCommands(packages, folder), folder)),
      ...(buildsFirst ? await this.scriptSteps(packages, folder, 'build') : []),
    ];
    this.add(kind, from, [...before, step]);
  }

  async addScripts(folder: string): Promise<void> {
    const packages = await packagesIn(this.files, folder);
    if (!packages) return;
    for (const kind of this.missing(JAVASCRIPT, folder))
      for (const step of await this.scriptSteps(packages, folder, kind))
        await this.addScript(packages, kind, posix.join(folder, 'package.json'), step);
  }

  /** CI that cannot be read may run checks that have no usual name. */
  async addNamed(calls: ForeignCall[]): Promise<void> {
    const packages = await packagesIn(this.files);
    if (!packages) return;
    for (const { from, script } of await namedByUnreadCi(this.files, packages, calls)) {
      const step = await stepOf(this.files, script);
      const kind = KINDS.find((one) => step.kinds.has(one));
      const isFit = !step.reached.some(({ words }) => whyUnfit(words) ?? addsPackages(words));
      if (kind && isCheck(step) && isFit) await this.addScript(packages, kind, from, step);
    }
  }

  /** A goal or `test.sh` is added unless CI has that kind of check, or a script leads to it or it to a script. */
  async addGoals(): Promise<void> {
    const rules = await makeRules(this.files);
    const lineOf = ({ words }: Reached): string => words.join(' ');
    for (const kind of this.wanted.filter((one) => one !== 'build')) {
      if (this.ciSteps.some(({ kinds }) => kinds.has(kind))) continue;
      const goals = usualNames(kind, (name) => rules.has(name));
      if (kind === 'test' && goals.length === 0 && rules.has('check')) goals.push('check');
      const hasScript = kind === 'test' && goals.length === 0 && this.files.has('test.sh');
      const scripts = hasScript ? ['sh test.sh'] : goals.map((goal) => `make ${goal}`);
      const known = new Set(this.steps.flatMap(({ reached }) => reached.map(lineOf)));
      const isNew = ({ reached }: Step): boolean =>
        reached.some((one) => !one.isFollowed && !known.has(lineOf(one)));
      this.add(kind, hasScript ? 'test.sh' : 'Makefile', (await this.stepsOf(scripts, '.')).filter(isNew));
    }
  }

  async addManifest(language: Language, folder: string): Promise<void> {
    const { from, commands } = await manifestCommands(this.files, language, folder);
    for (const kind of this.missing(language, folder)) {
      const script = commands[kind];
      if (script) this.add(kind, from, await this.stepsOf([script], folder), language);
      else if (kind === 'test')
        this.leftOut.push({
          what: `the ${language.name} project of ${from}`,
          why: 'no command that tests it was found',
        });
    }
  }
}

export async function findChecks(
  files: CommitFiles,
  workflows: WorkflowChecks,
): Promise<{ checks: Check[]; leftOut: LeftOut[] }> {
  const finder = new Finder(files, workflows);
  for (const folder of projectFolders(files, JAVASCRIPT)) await finder.addScripts(folder);
  await finder.addNamed(workflows.foreignCalls);
  await finder.addGoals();
  for (const language of LANGUAGES.filter((one) => one !== JAVASCRIPT))
    for (const folder of projectFolders(files, language)) await finder.addManifest(language, folder);
  return { checks: withoutRepeats(finder.checks), leftOut: finder.leftOut };
}
