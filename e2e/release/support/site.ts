import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { type Connection, QueueClient } from '@landq/client';
import { TestRepo } from '@landq/testing';
import { parse } from 'yaml';
import { GitHubStage } from '../../forge/github/stage';
import { GitHubSignIn } from '../../team/providers/github';
import { EmptyDatabase, type ServerUrls } from './database';
import { Landq } from './landq';
import { Receiver, RECEIVER_SECRET } from './receiver';

const OWN_TOKEN = 'token-of-the-pin';

/** The queue whose repository is on the forge. */
export const FORGE_QUEUE = 'pulls';

export interface SiteOptions {
  /** A built checkout: the release, or this one. */
  checkout: string;
  servers: ServerUrls;
  /** The text of landq.yaml, with `${NAME}` for what differs between runs. */
  config: string;
}

/** All that the pinned queues need around landq: a database, repositories, a forge, sign-in and a webhook receiver. */
export class Site {
  connection: Connection = { url: '', token: OWN_TOKEN };
  private readonly started: Landq[] = [];

  private constructor(
    readonly options: SiteOptions,
    readonly folder: string,
    readonly database: EmptyDatabase,
    readonly repos: Map<string, TestRepo>,
    readonly forge: GitHubStage,
    readonly receiver: Receiver,
    readonly signIn: GitHubSignIn,
  ) {}

  static async create(options: SiteOptions): Promise<Site> {
    const folder = mkdtempSync(join(tmpdir(), 'landq-pin-'));
    cpSync(join(__dirname, 'bin'), join(folder, 'gates'), { recursive: true });
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(folder, 'key')]);

    const repos = new Map<string, TestRepo>();
    for (const queue of Object.keys((parse(options.config) as { queues: object }).queues)) {
      repos.set(queue, await TestRepo.create(join(folder, queue)));
    }
    const forge = await GitHubStage.create(repos.get(FORGE_QUEUE) as TestRepo);
    const database = await EmptyDatabase.create(options.servers.mysqlUrl);
    const [receiver, signIn] = [await Receiver.listen(), await new GitHubSignIn().start()];
    const site = new Site(options, folder, database, repos, forge, receiver, signIn);
    site.writeConfig();
    return site;
  }

  get queues(): string[] {
    return [...this.repos.keys()];
  }

  api = (queue: string): QueueClient => new QueueClient(this.connection, queue);
  repo = (queue: string): TestRepo => this.repos.get(queue) as TestRepo;

  /** It holds the gates and the pinned queues' commands. It is on landq's PATH, so that a sandbox shows it. */
  get gates(): string {
    return join(this.folder, 'gates');
  }

  /** The paths and addresses that differ between runs. One that contains another comes first. */
  private get places(): Record<string, string> {
    return {
      RECEIVER: this.receiver.url,
      FORGE: this.forge.url,
      SIGN_IN: this.signIn.url,
      NODE: join(this.gates, 'recorded-node'),
      AGENT: join(__dirname, '../../agents/support/scripted-agent.mjs'),
      SITE: this.folder,
    };
  }

  /** Replaces each `${NAME}` with this run's path or address. */
  withPlaces(text: string, more: Record<string, string> = {}): string {
    const values = { ...this.places, ...more };
    return text.replace(/\$\{(\w+)\}/g, (whole, name: string) => values[name] ?? whole);
  }

  /** Replaces this run's paths and addresses with `${NAME}`. */
  withoutPlaces = (text: string): string =>
    Object.entries(this.places).reduce((rest, [name, value]) => rest.replaceAll(value, `\${${name}}`), text);

  /** By default the remotes are not polled, since only the making of a pin pushes to them directly. */
  writeConfig({ timeout = '30m', poll = '1h' } = {}): void {
    const text = this.withPlaces(this.options.config, { TIMEOUT: timeout, POLL: poll });
    writeFileSync(join(this.folder, 'landq.yaml'), text);
  }

  /** This is the changelog's step for an agent that writes outside its clone. Releases before 0.3.0 lack the key. */
  openGatesToAgents(): void {
    const { version } = JSON.parse(readFileSync(join(this.options.checkout, 'package.json'), 'utf8')) as {
      version: string;
    };
    if (version.localeCompare('0.3.0', 'en', { numeric: true }) < 0) return;
    const file = join(this.folder, 'landq.yaml');
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll(', ./gates]', '$&, writable: [./gates]'));
  }

  /** Releases the commands and the agents that wait for this gate. */
  openGate(gate: string): void {
    writeFileSync(join(this.gates, `open-${gate}`), '');
  }

  get cliFile(): string {
    return join(this.options.checkout, 'dist/landq.js');
  }

  /** What a client command needs to reach this landq. */
  get clientEnv(): Record<string, string> {
    return { LANDQ_URL: this.connection.url, LANDQ_TOKEN: this.connection.token };
  }

  /** Runs `landq up`, with one app or with all. */
  async start(app?: string): Promise<Landq> {
    const landq = new Landq(this.cliFile, ['up', ...(app ? ['--only', app] : [])], this.folder, {
      LANDQ_MYSQL_URL: this.database.url,
      LANDQ_REDIS_URL: this.options.servers.redisUrl,
      LANDQ_DATA_DIR: join('data', app ?? 'all'),
      LANDQ_PORT: '0',
      LANDQ_TOKEN: OWN_TOKEN,
      LANDQ_SWEEP_MS: '500',
      PATH: [this.gates, dirname(process.execPath), process.env.PATH].join(delimiter),
      SIGN_IN_SECRET: 'secret',
      FORGE_TOKEN: this.forge.token,
      RECEIVER_SECRET,
    });
    this.started.push(landq);
    const url = await landq.ready();
    if (!app || app === 'gateway') this.connection = { url, token: OWN_TOKEN };
    return landq;
  }

  get log(): string {
    return this.started.map(({ log }) => log).join('');
  }

  async destroy(): Promise<void> {
    await Promise.all(this.started.map((landq) => landq.stop()));
    this.receiver.close();
    this.signIn.stop();
    await this.database.drop();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
    await this.forge.end();
  }
}
