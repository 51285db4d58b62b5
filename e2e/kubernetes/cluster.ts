import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { openSync, readFileSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { waitFor } from '@landq/testing';
import { CondaPrograms } from '../support/conda';
import { freePort } from '../support/ports';

export const programs = new CondaPrograms('kubernetes', [
  'kubernetes-server=1.34',
  'etcd',
  'kubernetes-helm',
]);

const CONTROLLERS =
  'job,deployment,replicaset,statefulset,serviceaccount,garbagecollector,ttl-after-finished';

/** A real control plane on the loopback: etcd, the API server and the controllers. It has no node. */
export class Cluster {
  private readonly children: ChildProcess[] = [];
  private readonly adminToken = randomUUID();

  private constructor(
    readonly folder: string,
    private readonly bin: string,
    private readonly port: number,
  ) {}

  static async start(): Promise<Cluster> {
    const bin = await programs.provide();
    const cluster = new Cluster(await mkdtemp(join(tmpdir(), 'landq-cluster-')), bin, await freePort());
    await cluster.launchAll().catch(async (error: unknown) => {
      process.stderr.write(readFileSync(cluster.path('log'), 'utf8').slice(-4_000));
      await cluster.stop();
      throw error;
    });
    return cluster;
  }

  /** Calls the API as an admin. A PATCH is a JSON merge patch. */
  async call<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const sent = JSON.stringify(body) ?? '';
    const headers = {
      authorization: `Bearer ${this.adminToken}`,
      'content-type': type,
      'content-length': Buffer.byteLength(sent),
    };
    const call = request(this.url + path, { method, headers, ca: readFileSync(this.certificate) }).end(sent);
    const [response] = (await once(call, 'response')) as [IncomingMessage];
    const answer = await text(response);
    if (Number(response.statusCode) >= 300) throw new Error(`${method} ${path}: ${answer}`);
    return (answer.startsWith('{') ? JSON.parse(answer) : answer) as Answer;
  }

  list = async <Item>(path: string): Promise<Item[]> =>
    (await this.call<{ items: Item[] }>('GET', path)).items;

  /** Writes a kubeconfig for a service account, and returns its path. */
  async kubeconfigOf(namespace: string, account: string): Promise<string> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
    const { status } = await this.call<{ status: { token: string } }>('POST', path, { spec: {} });
    return this.writeKubeconfig(account, status.token);
  }

  async helm(...args: string[]): Promise<string> {
    const env = { HOME: this.folder, KUBECONFIG: this.path('admin.json') };
    return (await promisify(execFile)(join(this.bin, 'helm'), args, { env })).stdout;
  }

  async stop(): Promise<void> {
    const running = this.children.filter(({ exitCode, signalCode }) => exitCode === null && !signalCode);
    for (const child of running) child.kill('SIGKILL');
    await Promise.all(running.map((child) => once(child, 'exit')));
    await rm(this.folder, { recursive: true, force: true });
  }

  private get url(): string {
    return `https://127.0.0.1:${this.port}`;
  }

  private get certificate(): string {
    return this.path('apiserver.crt');
  }

  private path(name: string): string {
    return join(this.folder, name);
  }

  private writeKubeconfig(name: string, token: string): string {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name, cluster: { server: this.url, 'certificate-authority': this.certificate } }],
      users: [{ name, user: { token } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      'current-context': name,
    };
    writeFileSync(this.path(`${name}.json`), JSON.stringify(config), { mode: 0o600 });
    return this.path(`${name}.json`);
  }

  private launch(program: string, flags: Record<string, string | number | boolean>): void {
    const log = openSync(this.path('log'), 'a');
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    this.children.push(spawn(join(this.bin, program), args, { env: {}, stdio: ['ignore', log, log] }));
  }

  private async launchAll(): Promise<void> {
    const [etcd, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
    this.launch('etcd', {
      'data-dir': this.path('etcd'),
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
      'unsafe-no-fsync': true,
    });

    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2_048 });
    writeFileSync(this.path('accounts.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
    writeFileSync(this.path('tokens.csv'), `${this.adminToken},admin,admin,system:masters\n`);
    this.launch('kube-apiserver', {
      'etcd-servers': etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': this.port,
      'cert-dir': this.folder,
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '10.96.0.0/24',
      'token-auth-file': this.path('tokens.csv'),
      'authorization-mode': 'RBAC',
      'service-account-issuer': this.url,
      'service-account-key-file': this.path('accounts.key'),
      'service-account-signing-key-file': this.path('accounts.key'),
    });
    await waitFor('the API server to be ready', () => this.call('GET', '/readyz'));

    this.launch('kube-controller-manager', {
      kubeconfig: this.writeKubeconfig('admin', this.adminToken),
      'leader-elect': false,
      'secure-port': 0,
      controllers: CONTROLLERS,
    });
  }
}
