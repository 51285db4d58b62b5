import { posix } from 'node:path';
import type { CommitFiles } from '../../project/commit-files';
import { type Check, isKnown, type LeftOut, mayTest } from '../checks/check';
import { splitByKind } from '../checks/steps';
import type { ForeignCall } from '../checks/unread';
import { contextsFor, withNeeds } from './contexts';
import { type Contexts, fillAll, holds, ifKnown } from './expressions';
import { defaultsOf, eventForPulls, MAX_DEPTH, type Workflow, type WorkflowJob } from './files';
import { CannotGoOn, JobReader, type Notes } from './job-reader';
import { type Combination, combinationsOf, versionKeysOf, withOneVersion } from './matrix';
import { IF_FAILS, MAY_FAIL } from './unfit';

/** What a project's workflows run for a pull request. */
export interface WorkflowChecks extends Notes {
  checks: Check[];
  leftOut: LeftOut[];
  /** Some job that may check the code could not be read, so the checks may be too few. */
  hasGaps: boolean;
  foreignCalls: ForeignCall[];
}

/** A job comes after those that it needs, so that their artifacts are known. */
function inOrder({ jobs }: Workflow): [string, WorkflowJob][] {
  const [seen, ordered] = [new Set<string>(), [] as [string, WorkflowJob][]];
  function visit(id: string): void {
    const job = jobs[id];
    if (!job || seen.has(id)) return;
    seen.add(id);
    job.needs.forEach(visit);
    ordered.push([id, job]);
  }
  Object.keys(jobs).forEach(visit);
  return ordered;
}

/** A job of a workflow, in one combination of its matrix. */
interface JobRun {
  what: string;
  name: string;
  workflow: Workflow;
  job: WorkflowJob;
  contexts: Contexts;
  /** The combinations on Linux that are left out. */
  repeats: Combination[];
}

/** The values that tell a combination from the others, for a job's name. */
const labelsOf = (combination: Combination, others: Combination[], versions: string[]): unknown[] =>
  Object.entries(combination)
    .filter(
      ([key, value]) =>
        typeof value !== 'object' && !versions.includes(key) && others.some((other) => other[key] !== value),
    )
    .map(([, value]) => value);

class WorkflowReader {
  readonly found: WorkflowChecks = {
    checks: [],
    leftOut: [],
    installs: [],
    artifacts: [],
    hasGaps: false,
    foreignCalls: [],
  };

  constructor(
    private readonly files: CommitFiles,
    private readonly workflows: Workflow[],
    private readonly hasSetup: boolean,
  ) {}

  async read(workflow: Workflow, outer: Contexts, depth = 0): Promise<void> {
    for (const [id, job] of inOrder(workflow)) {
      const what = `the job ${id} of ${posix.basename(workflow.path)}`;
      const contexts = withNeeds(outer, job);
      const matrix = ifKnown(() => fillAll(job.strategy.matrix ?? {}, contexts));
      if (holds(job.if, contexts) === false) this.leaveOut(what, IF_FAILS);
      else if (matrix === undefined) this.noteGap(what, 'its matrix is made while it runs');
      else {
        const all = combinationsOf(matrix);
        const versions = versionKeysOf(all);
        const { chosen, repeats } = this.choose(what, job, all, contexts);
        for (const combination of chosen) {
          const name = [id, ...labelsOf(combination, chosen, versions)].join('-');
          const own = { ...contexts, matrix: combination };
          const run = {
            what,
            name,
            workflow,
            job,
            contexts: own,
            repeats,
          };
          await (job.uses ? this.readCall(run, depth) : this.readJob(run));
        }
      }
    }
  }

  private leaveOut(what: string, why: string): void {
    this.found.leftOut.push({ what, why });
  }

  private noteGap(what: string, why: string): void {
    this.leaveOut(what, why);
    this.found.hasGaps = true;
  }

  /** Returns the combinations that this machine can stand in for. */
  private choose(
    what: string,
    job: WorkflowJob,
    all: Combination[],
    contexts: Contexts,
  ): Record<'chosen' | 'repeats', Combination[]> {
    const required = all.filter((matrix) => !holds(job['continue-on-error'], { ...contexts, matrix }));
    const onLinux = required.filter(
      (matrix) =>
        !/windows|macos/i.test(
          JSON.stringify(ifKnown(() => fillAll(job['runs-on'], { ...contexts, matrix })) ?? ''),
        ),
    );
    const chosen = withOneVersion(onLinux);
    if (required.length === 0) this.leaveOut(what, MAY_FAIL);
    else if (chosen.length === 0) this.noteGap(what, 'it runs on another system');
    else if (chosen.length < all.length)
      this.leaveOut(`part of ${what}`, 'it repeats the job on other systems or with other versions');
    return { chosen, repeats: onLinux.filter((one) => !chosen.includes(one)) };
  }

  private async readCall({ what, workflow, job, contexts }: JobRun, depth: number): Promise<void> {
    const called = this.workflows.find(({ path }) => `./${path}` === job.uses);
    const given = Object.entries(job.with).map(([key, value]) => [
      key,
      ifKnown(() => fillAll(value, contexts)) ?? value,
    ]);
    if (!called || depth >= MAX_DEPTH) {
      this.found.foreignCalls.push({
        from: workflow.path,
        inputs: given.map(([, value]) => value).join(' '),
      });
      return this.noteGap(what, 'it calls a workflow of another repository');
    }
    const inputs = { ...defaultsOf(called.on.workflow_call?.inputs), ...Object.fromEntries(given) };
    await this.read(called, { ...contexts, matrix: {}, inputs }, depth + 1);
  }

  private async readJob({ what, name, workflow, job, contexts, repeats }: JobRun): Promise<void> {
    const reader = new JobReader(this.files, this.found, this.hasSetup, repeats);
    const env = { ...workflow.env, ...job.env };
    const { steps } = reader;
    try {
      await reader.read(job.steps, { contexts, env, ...workflow.defaults.run, ...job.defaults.run });
    } catch (error) {
      if (!(error instanceof CannotGoOn)) throw error;
      // Steps that only prepare for those that cannot run are of no use.
      steps.splice(steps.findLastIndex(isKnown) + 1);
      this.noteGap(steps.length > 0 ? `the rest of ${what}` : what, error.message);
      if (steps.length === 0) return;
    }
    this.found.leftOut.push(...reader.leftOut);
    this.found.hasGaps ||= reader.lacksCheck;
    if (!steps.some(({ kinds }) => kinds.size > 0)) return;
    if (job.needs.length > 0 && !job.steps.some(({ uses }) => uses) && !steps.some(isKnown))
      return this.leaveOut(what, 'it has no checkout, and only follows other jobs');
    if (reader.endsOnForge && !steps.some(isKnown) && !mayTest({ steps }))
      return this.noteGap(what, 'its commands only prepare for a step that needs the forge');
    for (const service of Object.keys(job.services))
      this.leaveOut(
        `the service ${service}`,
        'landq starts no containers; run it on this machine, and list its port in "hostPorts"',
      );
    this.found.checks.push(...splitByKind({ name, from: workflow.path, steps }));
  }
}

export async function checksOfWorkflows(
  files: CommitFiles,
  workflows: Workflow[],
  { target, hasSetup }: { target: string; hasSetup: boolean },
): Promise<WorkflowChecks> {
  const reader = new WorkflowReader(files, workflows, hasSetup);
  for (const workflow of workflows) {
    const event = eventForPulls(workflow, target);
    if (event) await reader.read(workflow, contextsFor(event, target));
    else if (!workflow.on.workflow_call)
      reader.found.leftOut.push({
        what: posix.basename(workflow.path),
        why: 'it does not test pull requests',
      });
  }
  // A step may be left out of one combination of a matrix, and run in another.
  const { found } = reader;
  const scripts = found.checks.flatMap(({ steps }) => steps.map(({ script }) => script));
  const runs = ({ what, why }: LeftOut): boolean =>
    why === IF_FAILS && scripts.some((script) => what === script || what.startsWith(`${script}\n`));
  return { ...found, leftOut: found.leftOut.filter((one) => !runs(one)) };
}
