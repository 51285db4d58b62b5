import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buildJobsOf, loadConfig, type QueueConfig, verifyJobsOf } from '@landq/config';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import { type Finding, gitUsesToken, ok, openForge, problem } from '@landq/forges';
import { Clone, git, Remote } from '@landq/git';
import { checkMachine, checkRunners } from '@landq/runs';
import { readSettings } from '@landq/worker';
import { checkReadable, checkVariables } from './commands';
import { Findings } from './findings';
import { checkForge, checkSecrets, checkWebhooks } from './forge';
import { checkJobScopes } from './job-scopes';
import { probe } from './probe';
import { prove } from './proof/proof';
import type { QueueAccess, Target } from './queue-access';
import { checkPush, checkSignedHistory, findTarget } from './remote';
import { checkScopes } from './scopes';
import { checkTools } from './tools';

export interface DoctorOptions {
  config?: string;
  queue?: string;
  probe: boolean;
  build?: boolean;
  json?: boolean;
}

/** This is the first version of git that has `merge-tree --write-tree`. */
const OLDEST_GIT = '2.38';

async function checkGit(): Promise<Finding> {
  const version = /\d+\.\d+\S*/.exec(await git(['--version']).catch(() => ''))?.[0];
  return version && version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) >= 0
    ? ok('git', `git ${version} is installed.`)
    : problem(
        'git',
        version ? `git ${version} is too old.` : 'git is not installed.',
        `Install git ${OLDEST_GIT} or later.`,
      );
}

async function openQueue(
  queue: string,
  config: QueueConfig,
  folder: string,
  host: QueueAccess['host'],
): Promise<QueueAccess> {
  const clone = new Clone(join(folder, `${queue}.git`));
  const forge = config.forge && (await openForge(config.forge, process.env, config.remoteTimeout));
  const authorization = forge && gitUsesToken(config.repo) ? () => forge.gitAuthorization() : undefined;
  return {
    queue,
    config,
    clone,
    forge,
    host,
    remote: new Remote(config.repo, clone, { timeoutMs: config.remoteTimeout, authorization }),
  };
}

/** Reports a transient fault during a check as a problem, so that the other checks still run. */
const catchFault = (check: string, fix: string, findings: Promise<Finding[]>): Promise<Finding[]> =>
  findings.catch((error: unknown) => {
    if (!(error instanceof TransientFault)) throw error;
    return [problem(check, `It could not be checked: ${messageOf(error)}.`, fix)];
  });

const FORGE_FIX = 'Check forge.url and forge.repo, and that the token is valid and may see the repository.';
const REMOTE_FIX = 'Check that the remote is up, and run this again.';

/** Returns the target, if it can be read. */
async function checkQueue(
  access: QueueAccess,
  options: DoctorOptions,
  report: (found: Finding[]) => void,
): Promise<Target | undefined> {
  const missingSecrets = checkSecrets(access);
  if (missingSecrets.length > 0) return void report(missingSecrets);
  const { findings, target } = await findTarget(access);
  report(findings);
  if (!target) return undefined;

  report(await catchFault('push', REMOTE_FIX, checkPush(access, target)));
  report(await catchFault('forge', FORGE_FIX, checkForge(access, target)));
  report(await catchFault('webhooks', FORGE_FIX, checkWebhooks(access)));
  report(await catchFault('signing', REMOTE_FIX, checkSignedHistory(access, target)));
  report(await catchFault('tools', REMOTE_FIX, checkTools(access, target)));
  report(await catchFault('jobs', REMOTE_FIX, checkJobScopes(access, target)));
  report(await catchFault('scopes', REMOTE_FIX, checkScopes(access, target)));
  if (options.probe) report(await catchFault('probe', REMOTE_FIX, probe(access, target)));
  return target;
}

/** A job cannot be judged on a machine that lacks what it needs. */
const PRECONDITIONS = ['sandbox', 'env', 'lfs', 'tools'];

async function proveQueue(access: QueueAccess, target: Target, findings: Findings): Promise<void> {
  if (findings.hasProblemIn(access.queue, PRECONDITIONS)) return;
  const report = (...found: Finding[]): void => findings.add(access.queue, ...found);
  const proved = prove(access, target, { report, progress: findings.progress }).then(() => []);
  report(...(await catchFault('build', REMOTE_FIX, proved)));
}

const hostFor = (configFile: string): QueueAccess['host'] => ({
  config: loadConfig(configFile),
  settings: { ...readSettings(process.env), configFile },
});

/** Checks the machine, and then calls `check` for each queue. */
async function checkEach(
  host: QueueAccess['host'],
  queues: [string, QueueConfig][],
  findings: Findings,
  check: (access: QueueAccess) => Promise<void>,
): Promise<void> {
  const gitFinding = await checkGit();
  findings.add(null, gitFinding);
  const jobs = queues.flatMap(([, config]) => [...buildJobsOf(config), ...verifyJobsOf(config)]);
  findings.add(null, ...(await checkMachine(jobs, host.settings.workDir, console.error)));
  findings.add(null, ...(await checkRunners(jobs)));
  if (gitFinding.level !== 'ok') return;

  const folder = await mkdtemp(join(tmpdir(), 'landq-doctor-'));
  try {
    for (const [queue, config] of queues) await check(await openQueue(queue, config, folder, host));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Does the part of `doctor --build` that only reads the remote. It returns whether there is no problem. */
export async function proveConfig(file: string): Promise<boolean> {
  const host = hostFor(file);
  const findings = new Findings({});
  findings.heading('Running the jobs, and then breaking files in a scratch copy to see them fail');
  // The forge's token may be still to make, and git can read the remote as the user does.
  const queues = Object.entries(host.config.queues).map(([name, config]): [string, QueueConfig] => [
    name,
    { ...config, forge: undefined },
  ]);
  await checkEach(host, queues, findings, async (access) => {
    const { findings: found, target } = await findTarget(access);
    findings.add(access.queue, ...found);
    if (!target) return;
    findings.add(access.queue, ...(await catchFault('tools', REMOTE_FIX, checkTools(access, target))));
    await proveQueue(access, target, findings);
  });
  return findings.end();
}

export async function doctor(options: DoctorOptions): Promise<void> {
  const file = options.config ?? (process.env.LANDQ_CONFIG || 'landq.yaml');
  const host = hostFor(file);
  const all = Object.entries(host.config.queues);
  const queues = all.filter(([name]) => options.queue === undefined || name === options.queue);
  if (queues.length === 0) {
    throw new UserError(
      'unknown-queue',
      `${file} has no queue named ${options.queue}. Its queues are: ${all.map(([name]) => name).join(', ')}.`,
    );
  }

  const findings = new Findings(options);
  findings.add(null, ok('config', `${file} is valid.`));
  await checkEach(host, queues, findings, async (access) => {
    const { queue, config } = access;
    findings.heading(`queue ${queue}`);
    const report = (found: Finding[]): void => findings.add(queue, ...found);
    report([...checkVariables(config), ...checkReadable(config, dirname(file))]);
    const target = await checkQueue(access, options, report);
    if (target && options.build) await proveQueue(access, target, findings);
  });

  const providers = Object.entries(host.config.agents?.providers ?? {});
  if (providers.length > 0) findings.heading('agents');
  for (const [name, provider] of providers) {
    // This is imported on demand, since the ACP and MCP libraries are slow to load.
    const { checkProvider } = await import('./agents');
    findings.add(null, await checkProvider(name, provider, host.config, host.settings, options.probe));
  }
  findings.end();
}
