import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { QueueClient } from '@landq/client';
import { type ForgeConfig, loadConfig } from '@landq/config';
import { messageOf, UserError } from '@landq/faults';
import { openForge, sameName } from '@landq/forges';
import { Clone, Remote } from '@landq/git';
import { readSettings, stopSignal } from '@landq/worker';
import { stringify } from 'yaml';
import { readQueue } from '../config-file';
import { colours, confirm, EXIT, print, sanitize } from '../terminal';
import { Stage } from './stage';
import { BROKEN, NotTried, STORIES } from './stories';

export interface RehearsalOptions {
  config?: string;
  queue?: string;
  tokenEnv?: string;
  patience?: number;
  yes?: boolean;
  json?: boolean;
}

interface Outcome {
  assumption: string;
  result: 'held' | 'failed' | 'not tried';
  detail?: string;
}

const TIMEOUT_MS = 120_000;
const COLOURS = { held: colours.green, failed: colours.red, 'not tried': colours.yellow };

const describe = ({ assumption, result, detail }: Outcome): string =>
  `${COLOURS[result](result.padEnd(9))}  ${assumption}${detail ? `\n${' '.repeat(11)}${sanitize(detail)}` : ''}`;

/** The queue's forge and credentials, with the scratch repository in place of its own. */
function scratchForge(repo: string, { config, queue, tokenEnv }: RehearsalOptions): ForgeConfig {
  const file = config ?? (process.env.LANDQ_CONFIG || 'landq.yaml');
  const { forge } = readQueue(file, queue);
  if (!forge) throw new UserError('usage', `The queue has no "forge" in ${file}.`);
  if (!/^[\w.-]+\/[\w.-]+$/.test(repo) || repo.endsWith('.git'))
    throw new UserError('usage', `${JSON.stringify(repo)} is not OWNER/NAME, such as acme/scratch.`);
  if (
    Object.values(loadConfig(file).queues).some(
      (other) => other.forge?.url === forge.url && sameName(other.forge.repo, repo),
    )
  )
    throw new UserError('usage', `${repo} has a queue. Name a scratch repository that nobody needs.`);
  return { ...forge, repo, ...(tokenEnv && { tokenEnv, app: undefined }) };
}

function configText(
  { name, target }: Stage,
  { type, url, repo, tokenEnv, app }: ForgeConfig,
  login: string,
): string {
  // An App is no collaborator, so its own comments count only as a trusted bot's.
  const trustedBots = app && [login];
  const forge = {
    type,
    url,
    repo,
    tokenEnv,
    app,
    trustedBots,
    label: name,
    deleteBranches: true,
    moveBranches: type === 'github',
  };
  const build = { command: `! test -e ${BROKEN}`, sandbox: 'off' };
  return stringify({
    queues: { [name]: { repo: `${url}/${repo}.git`, target, pollInterval: '1s', build, forge } },
  });
}

async function play(
  stage: Stage,
  landq: QueueClient,
  stopped: AbortSignal,
  report: (outcome: Outcome) => void,
): Promise<void> {
  for (const story of STORIES) {
    let isCutShort = false;
    for (const [assumption, step] of Object.entries(story(stage, landq))) {
      if (!step) continue;
      let outcome: Outcome = { assumption, result: 'not tried' };
      try {
        if (!isCutShort && !stopped.aborted)
          outcome = await step().then(() => ({ assumption, result: 'held' }));
      } catch (error) {
        isCutShort = true;
        if (!stopped.aborted)
          outcome = {
            assumption,
            result: error instanceof NotTried ? 'not tried' : 'failed',
            detail: messageOf(error),
          };
      }
      report(outcome);
    }
  }
}

/** Starts a landq of its own. Only the forge's credentials come from the environment, so it touches no real queue. */
async function withLandq(
  folder: string,
  config: string,
  queue: string,
  work: (landq: QueueClient) => Promise<void>,
): Promise<void> {
  const [file, token] = [join(folder, 'landq.yaml'), randomUUID()];
  await writeFile(file, config);
  const settings = readSettings({
    LANDQ_CONFIG: file,
    LANDQ_DATA_DIR: join(folder, 'data'),
    LANDQ_PORT: '0',
    LANDQ_TOKEN: token,
    LANDQ_LOG_LEVEL: 'error',
  });
  const { chooseApps, withApps } = await import('@landq/host');
  await withApps(chooseApps(), settings, (url) => work(new QueueClient({ url, token }, queue)));
}

export async function rehearse(repo: string, options: RehearsalOptions): Promise<void> {
  const config = scratchForge(repo, options);
  const forge = await openForge(config, process.env, TIMEOUT_MS);
  const login = await forge.login();
  const name = `landq-rehearsal-${randomBytes(3).toString('hex')}`;
  console.error(
    `In ${config.url}/${repo}, as ${login}, this makes branches under ${name}/, five pull requests, a label and a protection of its own branch.\nIt takes them away again, but the closed pull requests stay.`,
  );
  if (!options.yes && !(await confirm('Go on?'))) return void console.error('Nothing was written.');

  const folder = await mkdtemp(join(tmpdir(), 'landq-rehearsal-'));
  const clone = new Clone(join(folder, 'scratch.git'));
  const remote = new Remote(`${config.url}/${repo}.git`, clone, {
    timeoutMs: TIMEOUT_MS,
    authorization: () => forge.gitAuthorization(),
  });
  const stop = new AbortController();
  void stopSignal().then(() => stop.abort());
  const stage = new Stage({
    name,
    forge,
    clone,
    remote,
    patienceMs: (options.patience ?? 120) * 1000,
    stopped: stop.signal,
  });
  const outcomes: Outcome[] = [];
  let leftOver: string[];
  try {
    // The first branch of a repository becomes its default, which could not be deleted.
    if ((await remote.refs(['refs/heads/'])).size === 0)
      throw new UserError('usage', `${repo} is empty. Give it a first commit, such as a README.`);
    await stage.push(stage.target, 'start');
    await withLandq(folder, configText(stage, config, login), name, (landq) =>
      play(stage, landq, stop.signal, (outcome) => {
        outcomes.push(outcome);
        if (!options.json) console.log(describe(outcome));
      }),
    );
  } finally {
    leftOver = await stage.clear();
    await rm(folder, { recursive: true, force: true });
  }

  const count = (wanted: Outcome['result']): number =>
    outcomes.filter(({ result }) => result === wanted).length;
  print(options, { outcomes, leftOver }, () =>
    [
      `\n${count('held')} held, ${count('failed')} failed, ${count('not tried')} not tried. Reviews, forks and CI need a second account or a runner, and are not rehearsed.`,
      ...leftOver.map((fault) => `Something named ${name} is left: ${sanitize(fault)}`),
    ].join('\n'),
  );
  if (count('failed') + leftOver.length > 0 || stop.signal.aborted) process.exitCode = EXIT.unsuccessful;
}
