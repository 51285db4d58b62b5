import { posix } from 'node:path';
import { messageOf, UserError } from '@landq/faults';
import picomatch from 'picomatch';
import { parse } from 'yaml';
import { z } from 'zod';
import type { CommitFiles } from '../../project/commit-files';

/** How deep actions and workflows that call one another are followed. */
export const MAX_DEPTH = 10;

const Values = z.record(z.string(), z.unknown()).catch({});
const Names = z.union([z.string().transform((name) => [name]), z.array(z.coerce.string())]);
const Run = z.object({ shell: z.string().optional(), 'working-directory': z.coerce.string().optional() });
const Defaults = z.object({ run: Run.default({}) }).catch({ run: {} });
const Inputs = z.record(z.string(), z.object({ default: z.unknown().optional() }).nullable()).catch({});

const Conditional = z.object({
  name: z.coerce.string().optional(),
  if: z.unknown().default(true),
  'continue-on-error': z.unknown().default(false),
  env: Values,
  uses: z.string().optional(),
  with: Values,
});

const WorkflowStep = Conditional.extend({
  ...Run.shape,
  id: z.string().optional(),
  run: z.coerce.string().optional(),
});
export type WorkflowStep = z.infer<typeof WorkflowStep>;

const WorkflowJob = Conditional.extend({
  'runs-on': z.unknown().optional(),
  needs: Names.default([]),
  strategy: Values,
  services: Values,
  environment: z.unknown().optional(),
  defaults: Defaults,
  steps: z.array(WorkflowStep).default([]),
});
export type WorkflowJob = z.infer<typeof WorkflowJob>;

const Trigger = z.object({
  types: Names.optional(),
  branches: Names.optional(),
  'branches-ignore': Names.optional(),
  tags: Names.optional(),
  'tags-ignore': Names.optional(),
  paths: Names.optional(),
  'paths-ignore': Names.optional(),
  inputs: Inputs,
});
type Trigger = z.infer<typeof Trigger>;

const Triggers = z.preprocess(
  (on) => Object.fromEntries(Names.safeParse(on).data?.map((name) => [name, {}]) ?? Object.entries(on ?? {})),
  z.record(z.string(), Trigger.catch({ inputs: {} })),
);

const WorkflowFile = z.object({
  name: z.coerce.string().optional(),
  on: Triggers,
  env: Values,
  defaults: Defaults,
  jobs: z.record(z.string(), WorkflowJob).default({}),
});
export type Workflow = z.infer<typeof WorkflowFile> & { path: string };

const Action = z.object({ inputs: Inputs, runs: z.object({ steps: z.array(WorkflowStep).optional() }) });

async function readYaml<T>(files: CommitFiles, path: string, schema: z.ZodType<T>): Promise<T> {
  try {
    return schema.parse(parse(await files.read(path), { merge: true, logLevel: 'error' }) ?? {});
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new UserError(
      'bad-workflow',
      `${path} cannot be read: ${cause.trim()}\nMend it, or give --command.`,
    );
  }
}

/** Gitea reads only the first of these folders that exists. */
const FOLDERS = ['.gitea/workflows', '.forgejo/workflows', '.github/workflows'];

export async function readWorkflows(files: CommitFiles): Promise<Workflow[]> {
  const paths = FOLDERS.map((folder) =>
    files.paths.filter((path) => posix.dirname(path) === folder && /\.ya?ml$/.test(path)),
  ).find((found) => found.length > 0);
  return Promise.all(
    (paths ?? []).map(async (path) => ({ path, ...(await readYaml(files, path, WorkflowFile)) })),
  );
}

/** Reads an action that is in the repository. It has `steps` if it is a composite one. */
export async function readAction(
  files: CommitFiles,
  uses: string,
): Promise<z.infer<typeof Action> | undefined> {
  const path = ['action.yml', 'action.yaml'].map((name) => posix.join(uses, name)).find(files.has);
  return path && uses.startsWith('./') ? readYaml(files, path, Action) : undefined;
}

export const defaultsOf = (inputs: Trigger['inputs'] = {}): Record<string, unknown> =>
  Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input?.default ?? '']));

/** The last pattern that matches decides. */
function isListed(branch: string, patterns: string[]): boolean {
  const matches = (pattern: string): boolean =>
    picomatch.isMatch(branch, pattern.replace(/^!/, '').replace(/(?<=[^/!])\*\*/, '{*,*/**}') || '/');
  return patterns.findLast(matches)?.startsWith('!') === false;
}

function takesBranch(trigger: Trigger | undefined, branch: string): boolean {
  if (!trigger) return false;
  if (trigger.branches) return isListed(branch, trigger.branches);
  if (trigger['branches-ignore']) return !isListed(branch, trigger['branches-ignore']);
  return !trigger.tags && !trigger['tags-ignore'];
}

export const runsOnPush = ({ on }: Workflow, branch: string): boolean => takesBranch(on.push, branch);

/** The event by which a workflow tests a pull request into `target`, if it does. */
export function eventForPulls(workflow: Workflow, target: string): string | undefined {
  const { pull_request: pulls, merge_group: groups } = workflow.on;
  if (takesBranch(pulls, target) && (pulls?.types?.some((type) => /^synchroni/.test(type)) ?? true))
    return 'pull_request';
  if (takesBranch(groups, target)) return 'merge_group';
  // A workflow for the pushes to every branch also runs on a pull request's.
  return runsOnPush(workflow, 'any-branch') ? 'push' : undefined;
}

export const filtersPaths = ({ on }: Workflow, event: string): boolean =>
  Boolean(on[event]?.paths ?? on[event]?.['paths-ignore']);
