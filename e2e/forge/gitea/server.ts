import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type Child, logTail, startChild } from '@landq/servers';
import { waitFor } from '@landq/testing';
import { freePort } from '../../support/ports';
import { provideGitea } from './program';

export const PASSWORD = 'password-of-the-tests';

const settings = (folder: string, port: number): string => `
RUN_USER = ${userInfo().username}
WORK_PATH = ${folder}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[repository]
ROOT = ${folder}/repositories
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 5
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
BATCH_LENGTH = 1
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

const tokenIn = (output: string): string => String(/\b[0-9a-f]{40}\b/.exec(output)?.[0]);

/** A private Gitea on loopback. Its pages are short, so that every list is read across several. */
export class GiteaServer {
  /** For `bot`, which is no administrator of the site, and has only the scopes that the docs ask for. */
  botToken = '';

  private constructor(
    readonly folder: string,
    readonly url: string,
    readonly adminToken: string,
    private readonly running: Child,
    private readonly run: (command: string) => Promise<string>,
  ) {}

  static async start(): Promise<GiteaServer> {
    const file = await provideGitea();
    const [folder, port] = [await mkdtemp(join(tmpdir(), 'landq-gitea-')), await freePort()];
    // Each push starts Gitea several times as a git hook. These Go settings make each start cheaper.
    const goSettings = { GOGC: 'off', GOMEMLIMIT: '512MiB', GOMAXPROCS: '1' };
    const env = { PATH: process.env.PATH, HOME: folder, USER: userInfo().username, ...goSettings };
    const config = ['--config', join(folder, 'app.ini')];
    const run = async (command: string): Promise<string> =>
      (await promisify(execFile)(file, [...config, ...command.split(' ')], { env })).stdout;

    await writeFile(join(folder, 'app.ini'), settings(folder, port));
    await run('migrate');
    const made = await run(
      `admin user create --username boss --password ${PASSWORD} --email boss@example.com --admin --access-token`,
    );
    const running = await startChild({ file, args: [...config, 'web'], env }, folder);
    const server = new GiteaServer(folder, `http://127.0.0.1:${port}`, tokenIn(made), running, run);
    await waitFor('Gitea to start', async () => !running.isRunning() || server.call('GET', '/version'));
    if (!running.isRunning()) throw new Error(`Gitea did not start. ${logTail(folder)}`);

    for (const username of ['bot', 'alice', 'bob', 'mallory']) {
      await server.call('POST', '/admin/users', {
        username,
        email: `${username}@example.com`,
        password: PASSWORD,
        must_change_password: false,
      });
    }
    await server.call('POST', '/orgs', { username: 'acme' });
    server.botToken = await server.tokenWith();
    return server;
  }

  /** Makes a token for `bot`, with these scopes besides those that every landq needs. */
  async tokenWith(...more: string[]): Promise<string> {
    const scopes = ['write:repository', 'write:issue', 'read:user', ...more].join();
    return tokenIn(
      await this.run(`admin user generate-access-token -u bot -t ${scopes} --raw --scopes ${scopes}`),
    );
  }

  async call<Reply = object>(method: string, path: string, body?: object, as = 'boss'): Promise<Reply> {
    const headers = {
      authorization: `token ${this.adminToken}`,
      sudo: as,
      'content-type': 'application/json',
    };
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${response.status} to ${method} ${path}: ${text}`);
    return JSON.parse(text || '{}') as Reply;
  }

  async stop(): Promise<void> {
    this.running.signal('SIGKILL');
    await this.running.ended;
    await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
