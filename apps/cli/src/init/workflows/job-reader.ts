import { posix } from 'node:path';
import type { CommitFiles } from '../../project/commit-files';
import { isInert, kindOfName } from '../../project/kinds';
import { callsIn, independentCommands } from '../../project/shell';
import { isCheck, isKnown, type LeftOut, type Step } from '../checks/check';
import { stepOf } from '../checks/steps';
import { RUNNER_VARIABLES } from './contexts';
import { type Contexts, fill, holds, ifKnown, Unknown } from './expressions';
import { defaultsOf, MAX_DEPTH, readAction, type WorkflowStep } from './files';
import type { Combination } from './matrix';
import {
  commandOfAction,
  commandReportedBy,
  IF_FAILS,
  installsPackages,
  leadsToRelease,
  MAY_FAIL,
  OTHER_TOOLCHAIN,
  PUBLISHES,
  whyNeedless,
  whyUnfit,
} from './unfit';

/** None of a job's further steps can run outside the forge, for the reason in the message. */
export class CannotGoOn extends Error {}

/** The files that a job has uploaded, and the steps that made them. */
export interface Artifact {
  name: string;
  path: string;
  steps: Step[];
}

/** What all the jobs of the workflows add to. */
export interface Notes {
  /** The installs that the set-up replaces. */
  installs: { words: string[]; env: Step['env'] }[];
  artifacts: Artifact[];
  /** The version of pnpm that an action installs. */
  pnpmVersion?: string;
}

/** What a step inherits. */
export interface Scope extends Pick<WorkflowStep, 'shell' | 'working-directory'> {
  contexts: Contexts;
  env: Record<string, unknown>;
}

const SHELLS: Record<string, string> = {
  '': 'bash -e',
  bash: 'bash -eo pipefail',
  sh: 'sh -e',
  python: 'python3',
};
const UNRELEASED_RUST = /\b(nightly|beta)\b/;
const HAS_NO_VALUE = 'its value is on the forge; if a job needs it, add it to "env" with fromEnv';

const needsUnknown = (value: string): string => `it needs ${value}, which only the forge has`;

/** A job has a virtual environment, in which pip refuses these options or goes past it. */
const intoOwnPython = (script: string): string =>
  script.replace(/(\bpip3? install\b.*?) --(user|system)(?= |$)/gm, '$1');

/** A script that only prints may still write a file that later steps read. */
const doesNothing = (script: string): boolean =>
  callsIn(script).every(({ words }) => isInert(words)) &&
  !/>|\[\[/.test(script.replace(/>>? *"?\$\{?GITHUB_(OUTPUT|STEP)|>&\d|> *\/dev\/null/g, ''));

/** Turns the steps of one job of a workflow, in one combination of its matrix, into steps that landq can run. */
export class JobReader {
  readonly steps: Step[] = [];
  readonly leftOut: LeftOut[] = [];
  /** The steps so far lead up to one that needs the forge. */
  endsOnForge = false;
  /** A step that is left out looks like a check. */
  lacksCheck = false;

  constructor(
    private readonly files: CommitFiles,
    private readonly notes: Notes,
    /** Whether the queue's set-up installs the packages at the top of the repository. */
    private readonly hasSetup: boolean,
    /** The combinations of the matrix that are left out, since they differ only in versions. */
    private readonly repeats: Combination[],
  ) {}

  async read(steps: WorkflowStep[], scope: Scope, depth = 0): Promise<void> {
    for (const step of steps) {
      const what = (step.uses?.replace(/@.*/, '') ?? step.run ?? '').trim();
      const inner = this.scopeOf(step, scope);
      try {
        // A later step may fail the job for this one.
        const isJudgedLater = JSON.stringify(steps).includes(`steps.${step.id}.outcome`);
        if (!(await this.runs(step, inner.contexts))) this.leaveOut(what, IF_FAILS);
        else if (holds(step['continue-on-error'], inner.contexts) && !isJudgedLater)
          this.leaveOut(what, MAY_FAIL);
        else if (step.uses) await this.readAction(step, what, inner, depth);
        else await this.readScript(fill(step.run, inner.contexts), step, inner);
      } catch (error) {
        if (!(error instanceof Unknown)) throw error;
        this.leaveToForge(what, needsUnknown(error.message));
      }
    }
  }

  private async runs({ if: condition, run = '' }: WorkflowStep, contexts: Contexts): Promise<boolean> {
    const isMet = holds(condition, contexts);
    // A condition that cannot be judged counts as met, unless the step is there only to fail.
    if (isMet === undefined)
      return !independentCommands(run.replace(/\bexit [1-9]\d*\s*$/, 'true')) || !/\bexit \d+\s*$/.test(run);
    if (isMet) return true;
    // Teams often run a check, such as the lint, with only one of the versions in a matrix.
    const isInRepeat = this.repeats.some((matrix) => holds(condition, { ...contexts, matrix }));
    return isInRepeat && isCheck(await stepOf(this.files, run));
  }

  private leaveOut(what: string, why: string): void {
    this.leftOut.push({ what, why });
  }

  private leaveToForge(what: string, why: string): void {
    this.leaveOut(what, why);
    this.endsOnForge = true;
    this.lacksCheck ||= kindOfName(what) !== undefined;
  }

  /** A variable whose value is unknown is kept as it is written, so that the step which gets it can name it. */
  private scopeOf(step: WorkflowStep, outer: Scope): Scope {
    const filled = (env: Scope['env'], contexts: Contexts): Scope['env'] =>
      Object.fromEntries(
        Object.entries(env).map(([name, value]) => [name, ifKnown(() => fill(value, contexts)) ?? value]),
      );
    const inherited = filled(outer.env, outer.contexts);
    const env = { ...inherited, ...filled(step.env, { ...outer.contexts, env: inherited }) };
    return {
      contexts: { ...outer.contexts, env },
      env,
      shell: step.shell ?? outer.shell,
      'working-directory': step['working-directory'] ?? outer['working-directory'],
    };
  }

  private async readAction(step: WorkflowStep, name: string, scope: Scope, depth: number): Promise<void> {
    const { contexts, env } = scope;
    const inputs = Object.fromEntries(
      Object.entries(step.with).map(([key, value]) => [
        key,
        ifKnown(() => fill(value, contexts)) ?? String(value),
      ]),
    );
    const local = await readAction(this.files, name);
    if (local?.runs.steps && depth < MAX_DEPTH) {
      const github = {
        ...(contexts.github as object),
        action_path: `\${GITHUB_WORKSPACE}/${posix.normalize(name)}`,
      };
      const own = { ...contexts, github, inputs: { ...defaultsOf(local.inputs), ...inputs } };
      return this.read(local.runs.steps, { contexts: own, env }, depth + 1);
    }
    const command = commandOfAction(name, inputs);
    if (command)
      return this.readScript(command, step, {
        contexts,
        env,
        'working-directory': inputs['working-directory'],
      });

    const path = posix.join(inputs.path?.trim() || '.', '.');
    if (name.endsWith('/checkout') && path !== '.')
      throw new CannotGoOn('it checks code out into another folder');
    if (/toolchain/.test(name) && UNRELEASED_RUST.test(`${step.uses} ${inputs.toolchain}`))
      throw new CannotGoOn(OTHER_TOOLCHAIN);
    if (/autofix|auto-commit|add-and-commit/.test(name)) {
      this.steps.length = 0;
      throw new CannotGoOn('it commits fixes, and checks nothing');
    }
    if (name.endsWith('/download-artifact')) return this.makeArtifact(inputs.name, path);
    if (name.endsWith('/upload-artifact'))
      this.notes.artifacts.push({ name: inputs.name ?? 'artifact', path, steps: [...this.steps] });
    if (/^pnpm\/(action-)?setup$/.test(name) && /^\d[\w.]*$/.test(inputs.version ?? ''))
      this.notes.pnpmVersion ??= inputs.version;
    const why = whyNeedless(name);
    if (why) this.leaveOut(name, why);
    else this.leaveToForge(name, 'only the forge can run an action');
  }

  /** No files pass between jobs, so the steps that made an artifact run again, if they leave it in the same place. */
  private makeArtifact(name: string | undefined, path: string): void {
    const made = this.notes.artifacts.find((artifact) => artifact.name === name);
    const isFile = made && /\.\w+$|\*/.test(posix.basename(made.path));
    if (!made || path !== (isFile ? posix.dirname(made.path) : made.path))
      throw new CannotGoOn('it needs the files of another job');
    this.steps.push(...made.steps.filter(({ kinds }) => kinds.has('build') || kinds.has(undefined)));
  }

  private async readScript(script: string, step: WorkflowStep, scope: Scope): Promise<void> {
    const shellName = fill(scope.shell, scope.contexts);
    const shell = SHELLS[shellName] ?? /^((?:ba)?sh .*?) *\{0\}$/.exec(shellName)?.[1];
    if (!shell) return this.leaveOut(script, `its shell is ${shellName}`);
    const written = fill(scope['working-directory'], scope.contexts);
    const folder = posix.join(written.replace(/^\$\{GITHUB_WORKSPACE\}/, '.') || '.', '.');

    const variables = Object.entries(scope.env).map(([name, value]) => [name, String(value)] as const);
    const unknown = variables.filter(([, value]) => value.includes('${{')).map(([name]) => name);
    const env = Object.fromEntries(
      variables.filter(
        ([name, value]) =>
          !unknown.includes(name) &&
          /^(?!LANDQ_)[A-Za-z_]\w*$/.test(name) &&
          `${name}=${value}` !== 'CI=true',
      ),
    );
    const isShell = shellName !== 'python';
    for (const piece of (isShell && independentCommands(script)) || [script.trim()]) {
      const kept = isShell ? intoOwnPython(this.withoutUnfitCalls(piece, folder, env)) : piece;
      if (isShell && doesNothing(kept)) continue;
      const found = await stepOf(this.files, kept, { folder, env, shell });
      const lacking = [
        ...[...kept.matchAll(/\$\{?(\w+)/g)]
          .map(([, name = '']) => name)
          .filter(
            (name) => unknown.includes(name) || (/^(GITHUB|RUNNER)_/.test(name) && !RUNNER_VARIABLES[name]),
          ),
        // A step that is given a secret and checks nothing that landq knows is there to use that secret.
        ...(isKnown(found) ? [] : unknown.filter((name) => name in step.env)),
      ];
      if (lacking[0]) this.leaveToForge(piece, needsUnknown(lacking[0]));
      else if (leadsToRelease(found.reached)) {
        this.leaveOut(piece, PUBLISHES);
        this.lacksCheck ||= isCheck(found);
      } else {
        this.steps.push(found);
        for (const name of unknown) this.leaveOut(name, HAS_NO_VALUE);
        this.endsOnForge = false;
      }
    }
  }

  /** Puts `true` in place of each command that a build should not run, or the check that it reports on. */
  private withoutUnfitCalls(script: string, folder: string, env: Step['env']): string {
    const calls = callsIn(script);
    const isAtTop = folder === '.' && !calls.some(({ words }) => /^(cd|pushd)$/.test(String(words[0])));
    let [kept, from] = ['', 0];
    for (const { words, pos, end } of calls) {
      if (pos < from || isInert(words)) continue;
      if (/^rustup (default|override)/.test(words.join(' ')) && UNRELEASED_RUST.test(words.join(' ')))
        throw new CannotGoOn(OTHER_TOOLCHAIN);
      const isInstall = this.hasSetup && isAtTop && installsPackages(words);
      const why = isInstall ? 'the set-up installs the packages' : whyUnfit(words);
      if (!why) continue;
      if (isInstall) this.notes.installs.push({ words, env });
      const call = script.slice(pos, end);
      const reported = commandReportedBy(call, words);
      this.leaveOut(reported ? call.replace(/\s--\s.*/s, '') : call, why);
      kept += script.slice(from, pos) + (reported ?? 'true');
      from = end;
    }
    return kept + script.slice(from);
  }
}
