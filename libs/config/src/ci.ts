import { LIMITS, OWN_CHECK } from '@landq/contracts';
import { z } from 'zod';
import { OPENED_PATHS, SandboxMode, Variables } from './access';
import { checkNames } from './forge';
import { refuseUnrunnableJobs } from './job-graph';
import { Kubernetes, type KubernetesConfig, kubernetesOf } from './kubernetes';
import { Setup } from './setup';
import {
  branchName,
  duration,
  exactlyOneOf,
  flag,
  globs,
  list,
  named,
  oneOf,
  ScopeName,
  section,
  text,
  wholeNumber,
} from './values';

/** The kinds of CI. A job sets exactly one of these keys, and each has a runner in libs/runs. */
const KINDS = {
  command: text('a shell command').optional().describe('Runs in a clean checkout; exit 0 passes'),
  checks: checkNames()
    .refine((names) => !names.includes(OWN_CHECK), `cannot hold "${OWN_CHECK}", which is landq's own status`)
    .optional()
    .describe("The forge's statuses or check runs that must pass on the tested commit"),
  external: flag().optional().describe('Any CI tests the commit and reports through the API'),
};

export type CiKind = keyof typeof KINDS;
export const CI_KINDS = Object.keys(KINDS) as CiKind[];

/** The keys that apply only if landq runs the command itself. */
const COMMAND_OPTIONS = {
  setup: Setup.optional().describe('Installs dependencies once for all builds that need the same ones'),
  submodules: flag().optional().describe('Checks out submodules; default false'),
  lfs: flag().optional().describe('Downloads LFS files; by default they are pointers'),
  env: Variables.refine(
    (variables) => !Object.keys(variables).some((name) => name.startsWith('LANDQ_')),
    "cannot set a name that begins with LANDQ_, since those are landq's own",
  )
    .optional()
    .describe("Added to the command's environment. A value from fromEnv is a secret"),
  sandbox: SandboxMode.optional().describe(
    'Keeps commands apart from the machine and each other; default auto',
  ),
  ...OPENED_PATHS,
  hostPorts: list(wholeNumber(1, 65_535), 'ports')
    .optional()
    .describe("The machine's loopback ports that a command may reach"),
  reports: globs().optional().describe('The JUnit XML files that the command writes'),
  rerun: text('a shell command')
    .optional()
    .describe('Runs only the tests in $LANDQ_FAILED_TESTS, in the same checkout'),
  artifacts: globs().optional().describe('The files to keep with the log, for people to download'),
  kubernetes: Kubernetes.optional().describe('Runs each command as a Kubernetes Job'),
};

const retries = wholeNumber(0, 10);

const Job = section({
  command: KINDS.command,
  checks: KINDS.checks,
  each: oneOf(['scope']).optional().describe('Runs once for each affected scope, and reads only that'),
  scopes: list(ScopeName, 'scopes')
    .optional()
    .describe('Runs only if one of these is affected, and reads only them'),
  shards: wholeNumber(1, LIMITS.jobs)
    .optional()
    .describe('Runs this many times, each with its own LANDQ_SHARD'),
  needs: list(text("a job's name"), 'jobs').optional().describe('The jobs that must pass before it starts'),
  timeout: duration().optional(),
  retries: retries.optional(),
  env: COMMAND_OPTIONS.env,
  reports: COMMAND_OPTIONS.reports,
  rerun: COMMAND_OPTIONS.rerun,
  artifacts: COMMAND_OPTIONS.artifacts,
  kubernetes: COMMAND_OPTIONS.kubernetes,
}).refine(...exactlyOneOf<{ command?: string; checks?: string[] }>('command', 'checks'));
export type JobEntry = z.infer<typeof Job>;

const JobName = z
  .string()
  .regex(
    /^[A-Za-z][\w.:-]{0,63}$/,
    "a job's name is a letter and up to 63 more letters, digits or any of _ . : -",
  );

interface Options extends Record<string, unknown> {
  kubernetes?: KubernetesConfig;
  jobs?: Record<string, Options>;
}

function refuseStrayOptions(ci: Options, context: z.RefinementCtx): void {
  const refuse = (message: string, ...path: string[]): void =>
    context.addIssue({ code: 'custom', path, message });
  const jobs = Object.entries(ci.jobs ?? {});
  const entries = [{ path: [], keys: ci }, ...jobs.map(([name, keys]) => ({ path: ['jobs', name], keys }))];
  for (const { path, keys } of entries) {
    const hasCommand = keys.command || (keys === ci && jobs.some(([, job]) => job.command));
    const stray = [...Object.keys(COMMAND_OPTIONS), 'each', 'shards'].find((key) => keys[key]);
    if (stray && !hasCommand) return refuse('applies only with "command"', ...path, stray);
    if (keys.rerun && !keys.reports && !ci.reports)
      return refuse('needs "reports", which say what failed', ...path, 'rerun');
    const { kubernetes } = keys.command ? kubernetesOf(ci, keys) : {};
    const missing = kubernetes && (['namespace', 'image'] as const).find((key) => !kubernetes[key]);
    if (missing) return refuse('is missing', ...(keys.kubernetes ? path : []), 'kubernetes', missing);
  }
}

const keysWith = (defaultTimeout: string) => ({
  ...KINDS,
  jobs: named(JobName, Job)
    .superRefine(refuseUnrunnableJobs)
    .optional()
    .describe('Commands and checks that run side by side, each in a slot of its own'),
  timeout: duration().prefault(defaultTimeout),
  startTimeout: duration()
    .prefault('5m')
    .describe('How long each of `checks` may take to appear, and a pod to be heard from'),
  retries: retries.default(0).describe('Reruns before a failure counts'),
  ...COMMAND_OPTIONS,
});

const exactlyOneKind = exactlyOneOf<Partial<Record<CiKind | 'jobs', unknown>>>(...CI_KINDS, 'jobs');

export const Build = section({
  ...keysWith('30m'),
  reusePullChecks: flag()
    .optional()
    .describe(
      "The checks test the same on a pull request as on a candidate, so a pull request's passes count",
    ),
})
  .refine(...exactlyOneKind)
  .refine(
    ({ reusePullChecks, checks, jobs = {} }) =>
      !reusePullChecks || checks || Object.values(jobs).some((job) => job.checks),
    {
      path: ['reusePullChecks'],
      error: 'applies only with "checks"',
    },
  )
  .superRefine(refuseStrayOptions);

export const Verify = section({
  ...keysWith('2h'),
  promote: branchName().optional().describe('A branch that follows the last green commit'),
  onRed: oneOf(['report', 'pause', 'revert']).default('report'),
  buildBudget: wholeNumber(1, 100).default(1).describe("Its jobs at once, apart from the queue's"),
  pollInterval: duration().prefault('5s').describe('How often the target is read'),
})
  .refine(...exactlyOneKind)
  .superRefine(refuseStrayOptions);

/** The keys that `build` and `verify` share. */
export type CiConfig = z.infer<typeof Build>;
export type VerifyConfig = z.infer<typeof Verify>;
