import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig, type QueueConfig } from '@landq/config';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import { type Finding, gitUsesToken, ok, openForge, problem } from '@landq/forges';
import { Clone, git, Remote } from '@landq/git';
import { colours, plain, print } from '../output';
import { checkForge, checkSecrets, checkWebhooks } from './forge';
import type { Patient } from './patient';
import { probe } from './probe';
import { checkPush, checkSignedHistory, findTarget } from './remote';

export interface DoctorOptions {
  config?: string;
  queue?: string;
  probe: boolean;
  json?: boolean;
}

/** The first with `merge-tree --write-tree`. */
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

async function admit(queue: string, config: QueueConfig, folder: string): Promise<Patient> {
  const clone = new Clone(join(folder, `${queue}.git`));
  const forge = config.forge && (await openForge(config.forge, process.env, config.remoteTimeout));
  const authorization = forge && gitUsesToken(config.repo) ? () => forge.gitAuthorization() : undefined;
  return {
    queue,
    config,
    clone,
    forge,
    remote: new Remote(config.repo, clone, { timeoutMs: config.remoteTimeout, authorization }),
  };
}

/** A check that cannot be made is a problem of its own, and the others still run. */
const guarded = (check: string, fix: string, findings: Promise<Finding[]>): Promise<Finding[]> =>
  findings.catch((error: unknown) => {
    if (!(error instanceof TransientFault)) throw error;
    return [problem(check, `It could not be checked: ${messageOf(error)}.`, fix)];
  });

const CHECK_FORGE = 'Check forge.url and forge.repo, and that the token is valid and may see the repository.';
const CHECK_REMOTE = 'Check that the remote is up, and run this again.';

async function* examine(patient: Patient, options: DoctorOptions): AsyncGenerator<Finding> {
  const unset = checkSecrets(patient);
  if (unset.length > 0) return yield* unset;
  const { findings, target } = await findTarget(patient);
  yield* findings;
  if (!target) return;

  yield* await guarded('push', CHECK_REMOTE, checkPush(patient, target));
  yield* await guarded('forge', CHECK_FORGE, checkForge(patient, target));
  yield* await guarded('webhooks', CHECK_FORGE, checkWebhooks(patient));
  yield* await guarded('signing', CHECK_REMOTE, checkSignedHistory(patient, target));
  if (options.probe) yield* await guarded('probe', CHECK_REMOTE, probe(patient, target));
}

const lineOf = ({ level, check, message, fix }: Finding): string =>
  `${LABELS[level]}  ${check.padEnd(10)}  ${plain(message)}${fix ? `\n${' '.repeat(21)}Fix: ${plain(fix)}` : ''}`;

export async function doctor(options: DoctorOptions): Promise<void> {
  const file = options.config ?? (process.env.LANDQ_CONFIG || 'landq.yaml');
  const all = Object.entries(loadConfig(file).queues);
  const queues = all.filter(([name]) => name === (options.queue ?? name));
  if (queues.length === 0) {
    throw new UserError(
      'unknown-queue',
      `${file} has no queue named ${options.queue}. Its queues are: ${all.map(([name]) => name).join(', ')}.`,
    );
  }

  const findings: (Finding & { queue: string | null })[] = [];
  const say = (line: string): void => void (options.json || console.log(line));
  function report(queue: string | null, finding: Finding): void {
    findings.push({ queue, ...finding });
    say(lineOf(finding));
  }
  const gitFinding = await checkGit();
  report(null, ok('config', `${file} is valid.`));
  report(null, gitFinding);

  const folder = await mkdtemp(join(tmpdir(), 'landq-doctor-'));
  try {
    for (const [queue, config] of gitFinding.level === 'ok' ? queues : []) {
      say(`\n${colours.bold(`queue ${queue}`)}`);
      for await (const finding of examine(await admit(queue, config, folder), options))
        report(queue, finding);
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }

  const problems = findings.filter(({ level }) => level === 'problem').length;
  print(
    options,
    { problems, findings },
    () => `\n${problems || 'No'} ${problems === 1 ? 'problem' : 'problems'} found.`,
  );
  if (problems > 0) process.exitCode = 1;
}
