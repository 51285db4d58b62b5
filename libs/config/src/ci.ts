import { OWN_CHECK } from '@landq/contracts';
import type { z } from 'zod';
import { OPENED_PATHS, SandboxMode, Variables } from './access';
import { checkNames } from './forge';
import { Setup } from './setup';
import {
  branchName,
  duration,
  exactlyOneOf,
  flag,
  globs,
  list,
  oneOf,
  section,
  text,
  wholeNumber,
} from './values';

/** The kinds of CI. A `build` or `verify` section sets exactly one of these keys, and each has a runner in libs/runs. */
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
};

function refuseStrayOptions(ci: Record<string, unknown>, context: z.RefinementCtx): void {
  const stray = ci.command ? undefined : Object.keys(COMMAND_OPTIONS).find((key) => ci[key]);
  if (stray) context.addIssue({ code: 'custom', path: [stray], message: 'applies only with "command"' });
  else if (ci.rerun && !ci.reports)
    context.addIssue({ code: 'custom', path: ['rerun'], message: 'needs "reports", which say what failed' });
}

const keysWith = (defaultTimeout: string) => ({
  ...KINDS,
  timeout: duration().prefault(defaultTimeout),
  startTimeout: duration().prefault('5m').describe('How long each of `checks` may take to appear'),
  retries: wholeNumber(0, 10).default(0).describe('Reruns before a failure counts'),
  ...COMMAND_OPTIONS,
});

const exactlyOneKind = exactlyOneOf<Partial<Record<CiKind, unknown>>>(...CI_KINDS);

export const Build = section(keysWith('30m'))
  .refine(...exactlyOneKind)
  .superRefine(refuseStrayOptions);

export const Verify = section({
  ...keysWith('2h'),
  promote: branchName().optional().describe('A branch that follows the last green commit'),
  onRed: oneOf(['report', 'pause', 'revert']).default('report'),
  buildBudget: wholeNumber(1, 100).default(1).describe("Validations at once, apart from the queue's builds"),
  pollInterval: duration().prefault('5s').describe('How often the target is read'),
})
  .refine(...exactlyOneKind)
  .superRefine(refuseStrayOptions);

/** The keys that `build` and `verify` share. */
export type CiConfig = z.infer<typeof Build>;
export type VerifyConfig = z.infer<typeof Verify>;

/** Every shell command of a `build` or `verify` section. */
export const commandsOf = ({ setup, command, rerun }: CiConfig): string[] =>
  [setup?.command, setup?.finish, command, rerun].filter((line) => line !== undefined);
