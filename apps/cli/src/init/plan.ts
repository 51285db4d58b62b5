import type { CommitFiles } from '../project/commit-files';
import { type LeftOut, mayTest, sharedVariables } from './checks/check';
import { findChecks } from './checks/find';
import { otherCiFiles } from './checks/unread';
import { detectIgnored } from './ignored';
import { type Job, jobOfCommand, jobsFor } from './jobs/jobs';
import type { ScopeKind } from './jobs/narrow';
import { canSetUp, packagesIn, type SetupEntry, setupFor } from './packages';
import { readWorkflows, type Workflow } from './workflows/files';
import { checksOfWorkflows } from './workflows/read';

/** How a repository is to be built. */
export interface Plan {
  jobs: Job[];
  hasTests: boolean;
  leftOut: LeftOut[];
  workflows: Workflow[];
  setup?: SetupEntry;
  /** The variables that CI gives the install. */
  env: Record<string, string>;
  submodules: boolean;
  lfs: boolean;
  scopes?: ScopeKind;
  /** Globs for the files that no build reads. */
  ignore: string[];
}

async function usesLfs(files: CommitFiles): Promise<boolean> {
  const attributes = await Promise.all(
    files.paths.filter((path) => /(^|\/)\.gitattributes$/.test(path)).map(files.read),
  );
  return attributes.some((text) => /^[^#\n]*\sfilter=lfs\b/m.test(text));
}

/** With `command`, that is the only job, and no other is looked for. */
export async function planFor(files: CommitFiles, target: string, command?: string): Promise<Plan> {
  const packages = await packagesIn(files);
  const hasSetup = canSetUp(packages);
  const common = {
    submodules: /^\s*path\s*=/m.test(await files.read('.gitmodules')),
    lfs: await usesLfs(files),
    ignore: await detectIgnored(files),
  };
  if (command) {
    const scopes = files.has('nx.json') ? 'nx' : packages?.members.size ? 'workspaces' : undefined;
    return {
      ...common,
      jobs: [jobOfCommand(command)],
      env: {},
      hasTests: true,
      leftOut: [],
      workflows: [],
      setup: hasSetup ? setupFor(packages, []) : undefined,
      // A command that does not ask which scopes to test reads the whole tree.
      scopes: command.includes('LANDQ_SCOPES') ? scopes : undefined,
    };
  }

  const workflows = await readWorkflows(files);
  const inWorkflows = await checksOfWorkflows(files, workflows, { target, hasSetup });
  const { checks, leftOut } = await findChecks(files, inWorkflows);
  // Under NODE_ENV=production, an install leaves out the tools that the checks need.
  const env = Object.fromEntries(
    Object.entries(sharedVariables(inWorkflows.installs.map((install) => install.env))).filter(
      ([name, value]) => name !== 'NODE_ENV' && !value.includes('${'),
    ),
  );
  return {
    ...common,
    ...(await jobsFor(files, checks, { packages, target, env })),
    env,
    hasTests: checks.some(mayTest),
    leftOut: [
      ...leftOut,
      ...otherCiFiles(files).map((what) => ({
        what,
        why: 'only the JavaScript checks that it names are taken from it',
      })),
    ],
    workflows,
    setup: hasSetup
      ? setupFor(
          packages,
          inWorkflows.installs.map(({ words }) => words),
          inWorkflows.pnpmVersion,
        )
      : undefined,
  };
}
