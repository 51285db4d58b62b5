import { join, resolve } from 'node:path';
import { type JobConfig, resolveVariables } from '@landq/config';
import { UserError } from '@landq/contracts';
import { type Finding, ok, problem, warning } from '@landq/forges';
import { tryGit } from '@landq/git';
import { packagesAbove, sandboxSupport } from '@landq/sandbox';
import type { Logger } from 'pino';
import { runnerFor } from './runners';

const INSTALL_SANDBOX = 'Install the packages bubblewrap and passt, and let them make namespaces';

async function checkSandbox({ sandbox = 'auto' }: JobConfig, say: (line: string) => void): Promise<Finding> {
  if (sandbox === 'off') return ok('sandbox', 'The sandbox is turned off.');
  const { bwrap, problem: cause } = await sandboxSupport(say);
  if (!cause) return ok('sandbox', 'Commands run in a sandbox.');
  if (!bwrap && sandbox === 'strict')
    return problem('sandbox', `"sandbox: strict" is set, but ${cause}.`, `${INSTALL_SANDBOX}.`);
  return warning(
    'sandbox',
    `Commands run one at a time, with ${bwrap ? "the machine's network" : 'no sandbox'}, since ${cause}.`,
    `${INSTALL_SANDBOX}. "sandbox: off" runs commands side by side, with nothing to keep them apart.`,
  );
}

const checkSecrets = ({ env }: JobConfig): Finding[] =>
  resolveVariables(env).missing.map((name) =>
    problem('env', `"fromEnv" names ${name}, which is not set.`, "Set it in landq's environment."),
  );

async function checkLfs({ lfs }: JobConfig): Promise<Finding[]> {
  if (!lfs || (await tryGit(['lfs', 'version'])).code === 0) return [];
  return [problem('lfs', '"lfs: true" is set, but git-lfs is not installed.', 'Install git-lfs.')];
}

function checkWorkDir(workDir: string): Finding[] {
  const packages = packagesAbove(join(resolve(workDir), 'checkout'));
  if (!packages) return [];
  return [
    warning(
      'checkouts',
      `Every build would find the packages in ${packages}.`,
      'Remove them, or set LANDQ_WORK_DIR to a folder elsewhere.',
    ),
  ];
}

const distinct = (findings: Finding[]): Finding[] => [
  ...new Map(findings.map((finding) => [finding.message, finding])).values(),
];

/** Checks that this machine has what these jobs need. `say` hears of each install. */
export async function checkMachine(
  jobs: JobConfig[],
  workDir: string,
  say: (line: string) => void,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const ci of jobs) {
    if (runnerFor(ci).runsLocally)
      findings.push(await checkSandbox(ci, say), ...(await checkLfs(ci)), ...checkWorkDir(workDir));
    findings.push(...checkSecrets(ci));
  }
  return distinct(findings);
}

/** Asks each job's CI whether it would take the job. A worker does not ask, since it must start while CI is down. */
export async function checkRunners(jobs: JobConfig[]): Promise<Finding[]> {
  const findings = await Promise.all(jobs.map((ci) => runnerFor(ci).check?.(ci)));
  return distinct(findings.filter((finding) => finding !== undefined));
}

/** `landq up` hosts two workers that check the machine, and should give each warning once. */
const warned = new Set<string>();

/** Refuses to start a worker whose machine cannot run its commands, and logs what it can run only in part. */
export async function requireFitMachine(jobs: JobConfig[], workDir: string, log: Logger): Promise<void> {
  for (const { level, message, fix } of await checkMachine(jobs, workDir, (line) => log.info(line))) {
    if (level === 'problem') throw new UserError('bad-setting', `${message} ${fix}`);
    if (level === 'warning' && !warned.has(message)) log.warn(`${message} ${fix}`);
    warned.add(message);
  }
}
