import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { allOf, QueueClient } from '@landq/client';
import type { MessageView, RequestView, Submission } from '@landq/contracts';
import {
  type CommitOptions,
  type Files,
  freshDatabase,
  hasWholeSandbox,
  type TestDatabase,
  TestRepo,
  waitFor,
} from '@landq/testing';
import { Redis } from 'ioredis';
import { stringify } from 'yaml';
import { Ci } from './ci';
import { type CliResult, runCli, Running, WORKERS } from './processes';
import { Pushes } from './pushes';

export const TOKEN = 'token-of-the-tests';

type Section = Record<string, unknown>;

export interface WorldOptions {
  /** Keys of the queue `main`, over those of a plain queue with the hand-driven CI. */
  queue?: Section & { build?: Section };
  /** Top-level keys. It is given the settings of `main`, and may replace `queues`. */
  config?: (main: Section) => Section;
  env?: NodeJS.ProcessEnv;
  files?: Files;
  target?: string;
  /** One process for each worker, each with its own disk, instead of `landq up`. */
  separate?: boolean;
  /** Default: the servers that all tests share. */
  servers?: { mysqlUrl: string; redisUrl: string };
}

/** A running landq with one queue on a real repository, with helpers that act as people, CI and the remote. */
export class World {
  api!: QueueClient;
  readonly ci: Ci;
  /** By app name, or `up`. */
  readonly processes = new Map<string, Running>();
  private readonly started: Running[] = [];

  private constructor(
    readonly folder: string,
    readonly repo: TestRepo,
    readonly pushes: Pushes,
    readonly store: TestDatabase,
    public options: WorldOptions,
  ) {
    this.ci = new Ci(join(folder, 'ci'), () => this.api);
  }

  /** Makes the repository and the database, and starts nothing. */
  static async create(options: WorldOptions = {}): Promise<World> {
    const folder = await mkdtemp(join(tmpdir(), 'landq-e2e-'));
    const repo = await TestRepo.create(folder, options.files, options.target);
    const pushes = await Pushes.install(repo, join(folder, 'pushes'));
    return new World(folder, repo, pushes, await freshDatabase(options.servers), options);
  }

  get configFile(): string {
    return join(this.folder, 'landq.yaml');
  }

  async writeConfig(): Promise<void> {
    const { queue, config } = this.options;
    const hasOwnCi = queue?.build && ['external', 'checks', 'jobs'].some((key) => key in (queue.build ?? {}));
    const build = this.opened({ ...(hasOwnCi ? {} : { command: this.ci.command }), ...queue?.build });
    const verify = queue?.verify ? this.opened(queue.verify as Section) : undefined;
    // Nothing polls unless a story asks for it, because a poll would hide a lost message.
    const main = { repo: this.repo.remote, pollInterval: '1h', ...queue, build, verify };
    await writeFile(this.configFile, stringify({ queues: { main }, ...config?.(main) }));
  }

  /** A story's commands keep their gates and records in the world's folder. Some stories need builds side by side. */
  opened(ci: Section): Section {
    const jobs = Object.values((ci.jobs ?? { ci }) as Record<string, Section>);
    if (!jobs.some(({ command }) => command)) return ci;
    return { writable: [this.folder], ...(!hasWholeSandbox() && { sandbox: 'off' }), ...ci };
  }

  envFor(name: string): NodeJS.ProcessEnv {
    return {
      LANDQ_MYSQL_URL: this.store.mysqlUrl,
      LANDQ_REDIS_URL: this.store.redisUrl,
      LANDQ_CONFIG: this.configFile,
      LANDQ_DATA_DIR: join(this.folder, 'data', name),
      // Checkouts stay out of this world's folder, since some stories put packages there.
      LANDQ_WORK_DIR: tmpdir(),
      LANDQ_PORT: '0',
      LANDQ_TOKEN: TOKEN,
      ...this.options.env,
    };
  }

  /** Starts a worker by its app's name, or with `up` all of them. A name such as `build.2` starts a replica. */
  async launch(name: string, args: string[] = [], moreEnv: NodeJS.ProcessEnv = {}): Promise<Running> {
    const env = { ...this.envFor(name), ...moreEnv };
    const app = name.replace(/\..*/, '');
    const running = app === 'up' ? Running.up(args, env) : Running.worker(app, env);
    this.processes.set(name, running);
    this.started.push(running);
    const url = await running.ready();
    if (app === 'up' || app === 'gateway') this.api = new QueueClient({ url, token: TOKEN }, 'main');
    return running;
  }

  async start(): Promise<this> {
    await this.writeConfig();
    await Promise.all((this.options.separate ? WORKERS : ['up']).map((name) => this.launch(name)));
    return this;
  }

  async stop(signal?: NodeJS.Signals): Promise<void> {
    await Promise.all([...this.processes.values()].map((running) => running.stop(signal)));
    this.processes.clear();
  }

  async destroy(): Promise<void> {
    this.pushes.allow();
    await Promise.all([...this.processes.values()].map((running) => running.release()));
    this.processes.clear();
    await this.store.drop();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Deletes all of this landq's keys, as a flush would, and returns them. */
  async emptyRedis(): Promise<string[]> {
    const redis = new Redis(this.store.redisUrl);
    try {
      const keys = await redis.keys(`landq-${this.store.db.name}:*`);
      if (keys.length > 0) await redis.del(keys);
      return keys;
    } finally {
      redis.disconnect();
    }
  }

  /** All that landq has logged. */
  get log(): string {
    return this.started.map(({ stderr }) => stderr).join('');
  }

  /** What it has logged above the level of a warning, or outside its log's format. */
  get errors(): string[] {
    return this.log.split('\n').filter((line) => line && !/^\{"level":[1-4]0,/.test(line));
  }

  cli(...args: string[]): Promise<CliResult> {
    return runCli(args, { LANDQ_URL: this.api.connection.url, LANDQ_TOKEN: TOKEN });
  }

  async submit(changes: string | string[], more: Partial<Submission> = {}): Promise<string> {
    return (await this.api.submit({ changes: [changes].flat(), ...more })).id;
  }

  /** Pushes a branch, by default with one file of its own, and submits it. */
  async land(
    branch: string,
    files: Files = { [`${branch}.txt`]: branch },
    more: CommitOptions & Partial<Submission> = {},
  ): Promise<string> {
    const { from, message, author, ...submission } = more;
    await this.repo.commit(branch, files, { from, author, message: message ?? branch });
    return this.submit(branch, submission);
  }

  until(id: string, what: string, test: (request: RequestView) => unknown): Promise<RequestView> {
    return waitFor(`${id} ${what}`, async () => {
      const request = await this.api.request(id);
      if (test(request)) return request;
      throw new Error(`It is ${request.status}: ${request.waitingOn ?? request.reason?.message}`);
    });
  }

  ended = (id: string): Promise<RequestView> => this.until(id, 'to end', ({ reason }) => reason);

  waitingOn = (id: string, pattern: RegExp): Promise<RequestView> =>
    this.until(id, `to wait on ${pattern}`, ({ waitingOn }) => pattern.test(waitingOn ?? ''));

  /** Each request's final status, with the kind of a rejection, as in `rejected: conflict`. */
  async outcomes(...ids: string[]): Promise<string[]> {
    const outcomes = [];
    for (const id of ids) {
      const { status, reason } = await this.ended(id);
      outcomes.push(status === 'rejected' ? `rejected: ${reason?.kind}` : status);
    }
    return outcomes;
  }

  /** The ledger, oldest first. */
  async messages(): Promise<MessageView[]> {
    return (await allOf(this.api.messages)).reverse();
  }

  async intentIds(topic: string): Promise<string[]> {
    return (await this.messages()).filter((message) => message.topic === topic).map(({ id }) => id);
  }

  /** Waits until no message is pending, except on the topics named. */
  async quiet(...except: string[]): Promise<void> {
    await waitFor('the bus to be quiet', async () =>
      (await this.messages()).every(({ state, topic }) => state !== 'pending' || except.includes(topic)),
    );
  }
}
