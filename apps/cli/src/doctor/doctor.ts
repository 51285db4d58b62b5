import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buildJobsOf, loadConfig, type QueueConfig, verifyJobsOf } from '@landq/config';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import { type Finding, gitUsesToken, ok, openForge, problem } from '@landq/forges';
import { Clone, git, Remote } from '@landq/git';
import { checkMachine } from '@landq/runs';
import { readSettings } from '@landq/worker';
import { colours, EXIT, print, sanitize } from '../terminal';
import { checkReadable, checkVariables } from './commands';
import { checkForge, checkSecrets, checkWebhooks } from './forge';
import { checkJobScopes } from './job-scopes';
import { probe } from './probe';
import type { QueueAccess } from './queue-access';
import { checkPush, checkSignedHistory, findTarget } from './remote';
import { checkScopes } from './scopes';

export interface DoctorOptions {
  config?: string;
  queue?: string;
  probe: boolean;
  json?: boolean;
}

/** This is the first version of git that has `merge-tree --write-tree`. */
const OLDEST_GIT = '2.38';
const LABELS = {
  ok: colours.green('ok     '),
  warning: colours.yellow('warning'),
  problem: colours.red('problem'),
};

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

async function* checkQueue(access: QueueAccess, options: DoctorOptions): AsyncGenerator<Finding> {
  const missingSecrets = checkSecrets(access);
  if (missingSecrets.length > 0) return yield* missingSecrets;
  const { findings, target } = await findTarget(access);
  yield* findings;
  if (!target) return;

  yield* await catchFault('push', REMOTE_FIX, checkPush(access, target));
  yield* await catchFault('forge', FORGE_FIX, checkForge(access, target));
  yield* await catchFault('webhooks', FORGE_FIX, checkWebhooks(access));
  yield* await catchFault('signing', REMOTE_FIX, checkSignedHistory(access, target));
  yield* await catchFault('jobs', REMOTE_FIX, checkJobScopes(access, target));
  yield* await catchFault('scopes', REMOTE_FIX, checkScopes(access, target));
  if (options.probe) yield* await catchFault('probe', REMOTE_FIX, probe(access, target));
}

const describeFinding = ({ level, check, message, fix }: Finding): string =>
  `${LABELS[level]}  ${check.padEnd(10)}  ${sanitize(message)}${fix ? `\n${' '.repeat(21)}Fix: ${sanitize(fix)}` : ''}`;

export async function doctor(options: DoctorOptions): Promise<void> {
  const file = options.config ?? (process.env.LANDQ_CONFIG || 'landq.yaml');
  const whole = loadConfig(file);
  const all = Object.entries(whole.queues);
  const queues = all.filter(([name]) => options.queue === undefined || name === options.queue);
  if (queues.length === 0) {
    throw new UserError(
      'unknown-queue',
      `${file} has no queue named ${options.queue}. Its queues are: ${all.map(([name]) => name).join(', ')}.`,
    );
  }

  const findings: (Finding & { queue: string | null })[] = [];
  function say(line: string): void {
    if (!options.json) console.log(line);
  }
  function report(queue: string | null, finding: Finding): void {
    findings.push({ queue, ...finding });
    say(describeFinding(finding));
  }
  const gitFinding = await checkGit();
  report(null, ok('config', `${file} is valid.`));
  report(null, gitFinding);
  const jobs = queues.flatMap(([, config]) => [...buildJobsOf(config), ...verifyJobsOf(config)]);
  for (const finding of await checkMachine(jobs, readSettings(process.env).workDir, console.error))
    report(null, finding);

  const host = { settings: { ...readSettings(process.env), configFile: file }, config: whole };
  const folder = await mkdtemp(join(tmpdir(), 'landq-doctor-'));
  try {
    for (const [queue, config] of gitFinding.level === 'ok' ? queues : []) {
      say(`\n${colours.bold(`queue ${queue}`)}`);
      for (const finding of [...checkVariables(config), ...checkReadable(config, dirname(file))])
        report(queue, finding);
      for await (const finding of checkQueue(await openQueue(queue, config, folder, host), options))
        report(queue, finding);
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }

  const providers = Object.entries(whole.agents?.providers ?? {});
  if (providers.length > 0) say(`\n${colours.bold('agents')}`);
  for (const [name, provider] of providers) {
    // This is imported on demand, since the ACP and MCP libraries are slow to load.
    const { checkProvider } = await import('./agents');
    report(null, await checkProvider(name, provider, whole, host.settings, options.probe));
  }

  const problems = findings.filter(({ level }) => level === 'problem').length;
  print(
    options,
    { problems, findings },
    () => `\n${problems || 'No'} ${problems === 1 ? 'problem' : 'problems'} found.`,
  );
  if (problems > 0) process.exitCode = EXIT.unsuccessful;
}
