import { posix } from 'node:path';
import type { CommitFiles } from '../../project/commit-files';
import { reachOf } from '../../project/reach';
import { contextsFor, withNeeds } from './contexts';
import { EXPRESSION, holds } from './expressions';
import {
  eventForPulls,
  filtersPaths,
  MAX_DEPTH,
  readAction,
  runsOnPush,
  type Workflow,
  type WorkflowJob,
  type WorkflowStep,
} from './files';

/** How a project's workflows would serve as a queue's CI. */
export interface WorkflowsAsCi {
  /** The names that their checks have on a candidate's branch. */
  checks: string[];
  /** What to change before they test every candidate. */
  fixes: string[];
  /** Nothing in them tells a pull request's run from a candidate's. */
  testsAlike: boolean;
}

interface Queue {
  forge: 'github' | 'gitea';
  name: string;
  target: string;
}

/** What differs between a pull request's run and a push's: the event, the refs, a fork's secrets, and the diff to test. */
const TELLS_RUNS_APART =
  /\b(github|gitea)(\.(event|ref|head_ref|base_ref|sha|actor|triggering_actor)|\[|\s*\))|GITHUB_(EVENT|REF|HEAD_REF|BASE_REF|SHA|ACTOR)|\bsecrets\b|\baffected\b|--(changed|since|onlyChanged)|changed-files|paths-filter|set-shas|\.\.\.\[|"ref":|origin\/|HEAD[~^]/i;
/** These actions of other repositories do the same for every event. landq cannot read any other. */
const PLAIN_ACTION = /^actions\/(checkout|cache|(up|down)load-artifact)[@/]|setup|toolchain|rust-cache/i;

async function stepsAreAlike(files: CommitFiles, steps: WorkflowStep[], depth = 0): Promise<boolean> {
  for (const step of steps) {
    const inner = step.uses && (await readAction(files, step.uses))?.runs.steps;
    if (
      inner
        ? depth > MAX_DEPTH || !(await stepsAreAlike(files, inner, depth + 1))
        : step.uses && !PLAIN_ACTION.test(step.uses)
    )
      return false;
    const reached = await reachOf(files, step.run ?? '', step['working-directory']);
    if (TELLS_RUNS_APART.test(JSON.stringify([step, reached]))) return false;
  }
  return true;
}

async function testsAlike(files: CommitFiles, workflow: Workflow): Promise<boolean> {
  const jobs = Object.values(workflow.jobs);
  if (filtersPaths(workflow, 'pull_request') || jobs.some(({ uses }) => uses)) return false;
  return (
    !TELLS_RUNS_APART.test(JSON.stringify([workflow.env, jobs])) &&
    stepsAreAlike(
      files,
      jobs.flatMap(({ steps }) => steps),
    )
  );
}

function checkName({ forge }: Queue, workflow: Workflow, id: string, job: WorkflowJob): string {
  const name = (job.name ?? id).replace(EXPRESSION, '*');
  // The forge adds the values of a matrix, unless the name has some, and the jobs of a workflow that is called.
  const own = `${name}${job.strategy.matrix && !name.includes('*') ? ' (*)' : ''}${job.uses ? ' / *' : ''}`;
  return forge === 'github' ? own : `${workflow.name ?? posix.basename(workflow.path)} / ${own} (push)`;
}

/** Judges the workflows that test pull requests. `sources` are the files in which the project's checks were found. */
export async function workflowsAsCi(
  files: CommitFiles,
  workflows: Workflow[],
  sources: string[],
  queue: Queue,
): Promise<WorkflowsAsCi> {
  const branch = `landq/${queue.name}/1`;
  const result: WorkflowsAsCi = { checks: [], fixes: [], testsAlike: true };
  // Workflows that lack one of the checks cannot take the place of the commands.
  if (!sources.every((source) => workflows.some(({ path }) => path === source)))
    return { ...result, testsAlike: false };
  for (const workflow of workflows) {
    const event = eventForPulls(workflow, queue.target);
    // One that only labels pull requests, say, need not run for a candidate.
    const checksCode =
      sources.includes(workflow.path) || Object.values(workflow.jobs).some(({ uses }) => uses);
    if (!event || !(checksCode || runsOnPush(workflow, branch))) continue;
    const file = posix.basename(workflow.path);
    if (!runsOnPush(workflow, branch)) result.fixes.push(`add 'landq/**' to on.push.branches in ${file}`);
    if (filtersPaths(workflow, 'push'))
      result.fixes.push(`remove the filter on paths from on.push in ${file}`);
    for (const [id, job] of Object.entries(workflow.jobs)) {
      const runsFor = (its: string): boolean | undefined =>
        holds(job.if, withNeeds(contextsFor(its, queue.target, branch), job));
      if (runsFor(event) === false || job['continue-on-error'] === true) continue;
      if (!runsFor('push')) result.fixes.push(`let the job ${id} of ${file} run on every push`);
      result.checks.push(checkName(queue, workflow, id, job));
    }
    result.testsAlike &&= event === 'pull_request' && (await testsAlike(files, workflow));
  }
  return {
    ...result,
    checks: [...new Set(result.checks)],
    testsAlike: result.testsAlike && result.fixes.length === 0,
  };
}
