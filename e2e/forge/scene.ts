import { createHmac, randomUUID } from 'node:crypto';
import { allOf } from '@landq/client';
import type { BuildView, RequestView } from '@landq/contracts';
import type { Finding } from '@landq/forges';
import { type CommitOptions, type Files, type TestRepo, waitFor } from '@landq/testing';
import { runCli, World, type WorldOptions } from '../support';
import { type CheckState, HOOK_SECRET, type Opening, type PullSeen, type Stage } from './stage';

export const CHECK = 'ci/test';

const STATUS_MARK = /^<!-- landq \S+ -->/;

export interface SceneOptions {
  queue?: WorldOptions['queue'];
  forge?: Record<string, unknown>;
  env?: NodeJS.ProcessEnv;
  /** The test starts landq itself, or needs none. */
  unstarted?: boolean;
}

/** A landq whose queue is on a forge. */
export class Scene<S extends Stage = Stage> {
  constructor(
    readonly world: World,
    readonly stage: S,
  ) {}

  /** Pushes a branch, by default with one file of its own, and opens a pull request for it. */
  async open(
    branch: string,
    files: Files = { [`${branch}.txt`]: branch },
    options: Opening & CommitOptions = {},
  ): Promise<number> {
    await this.world.repo.commit(branch, files, { from: options.base, ...options });
    return this.stage.open(branch, options);
  }

  requests = async (): Promise<RequestView[]> => (await allOf(this.world.api.requests)).reverse();

  /** Does what should submit a pull request, and returns the new request's ID. */
  async submitting(act: () => Promise<unknown>): Promise<string> {
    const before = (await this.requests()).length;
    await act();
    return (await waitFor('a new request', async () => (await this.requests())[before])).id;
  }

  land = (pull: number, command = '/land'): Promise<string> =>
    this.submitting(() => this.stage.say(pull, command));

  private onlyComment(
    pull: number,
    pattern: RegExp | string,
    among: (body: string) => boolean,
  ): Promise<string> {
    return waitFor(`a comment on #${pull} to say ${pattern}`, async () => {
      const all = await this.stage.replies(pull);
      const [only, another] = all.filter(among);
      if (only?.match(pattern) && !another) return only;
      throw new Error(JSON.stringify(all));
    });
  }

  /** Waits for landq's status comment to say something, and returns it. There must never be two. */
  reply = (pull: number, pattern: RegExp | string): Promise<string> =>
    this.onlyComment(pull, pattern, (body) => STATUS_MARK.test(body));

  /** Waits for exactly one of landq's other comments to say something, and returns it. */
  notice = (pull: number, pattern: RegExp | string): Promise<string> =>
    this.onlyComment(pull, pattern, (body) => !STATUS_MARK.test(body) && body.match(pattern) !== null);

  settled = (number: number): Promise<PullSeen> =>
    waitFor(`#${number} to be closed`, async () => {
      const pull = await this.stage.pull(number);
      return pull.state !== 'open' && pull;
    });

  /** Reports the check on the running build of a request, or with null of the bare target. */
  async ci(request: string | null, state: CheckState, log?: string): Promise<BuildView> {
    const build = await this.world.ci.running(request);
    await this.stage.check(String(build.headSha), CHECK, state, log);
    return state === 'pending' ? build : this.world.ci.ended(build.id);
  }

  /** Sends a webhook as a forge would, and returns the status. */
  async deliver(
    event: string,
    payload: object,
    { id = randomUUID(), secret = HOOK_SECRET } = {},
  ): Promise<number> {
    const body = JSON.stringify(payload, null, 1);
    const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
    const headers = {
      'content-type': 'application/json',
      'x-github-event': event,
      'x-github-delivery': id,
      'x-hub-signature-256': signature,
    };
    return (await fetch(this.webhookUrl, { method: 'POST', headers, body })).status;
  }

  get webhookUrl(): string {
    return `${this.world.api.connection.url}/v1/queues/main/forge/webhook`;
  }

  /** Runs `landq doctor`, and returns what is not ok, as `level check: message fix`. */
  async doctor(
    env: NodeJS.ProcessEnv = {},
    ...flags: string[]
  ): Promise<{ code: number; flaws: string[]; passed: string[] }> {
    await this.world.writeConfig();
    const { code, stdout, stderr } = await runCli(['doctor', '--json', ...flags], {
      ...this.world.envFor('doctor'),
      ...env,
    });
    if (!stdout) throw new Error(stderr);
    const { findings } = JSON.parse(stdout) as { findings: Finding[] };
    return {
      code,
      flaws: findings
        .filter(({ level }) => level !== 'ok')
        .map(({ level, check, message, fix }) => `${level} ${check}: ${message} ${fix}`),
      passed: findings.filter(({ level }) => level === 'ok').map(({ check }) => check),
    };
  }
}

export type Play<S extends Stage = Stage> = (
  options: SceneOptions,
  play: (scene: Scene<S>) => Promise<void>,
) => () => Promise<void>;

async function checkAftermath({ world, stage }: Scene): Promise<void> {
  if (world.processes.size > 0)
    await waitFor('every request to end', async () => (await world.api.read()).inFlight === 0);
  if (world.errors.length > 0) throw new Error(`landq logged errors:\n${world.errors.join('\n')}`);
  if (world.log.includes(stage.token) || world.log.includes(HOOK_SECRET))
    throw new Error('A secret is in the log.');
}

/** Makes a test's body, which is given a landq and a repository of its own on the forge. */
export function playsOn<S extends Stage>(createStage: (repo: TestRepo) => Promise<S>): Play<S> {
  return (options, play) => async () => {
    const world = await World.create();
    const stage = await createStage(world.repo);
    const { type, url, name, token } = stage;
    const forge = {
      type,
      url,
      repo: name,
      tokenEnv: 'FORGE_TOKEN',
      webhookSecretEnv: 'HOOK_KEY',
      ...options.forge,
    };
    world.options = {
      queue: {
        repo: `${url}/${name}.git`,
        pollInterval: type === 'gitea' ? '1s' : '500ms',
        forge,
        ...options.queue,
      },
      env: { FORGE_TOKEN: token, HOOK_KEY: HOOK_SECRET, LANDQ_LOG_LEVEL: 'debug', ...options.env },
    };
    const scene = new Scene(world, stage);
    try {
      if (!options.unstarted) await world.start();
      await play(scene);
      await checkAftermath(scene);
    } catch (error) {
      const loud = world.log.split('\n').filter((line) => !line.startsWith('{"level":20'));
      process.stderr.write(`landq's log:\n${loud.join('\n').slice(-6_000)}\n`);
      throw error;
    } finally {
      await world.destroy();
      await stage.end();
    }
  };
}
