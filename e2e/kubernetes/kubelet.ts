import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import type { V1Container, V1ContainerState, V1Pod, V1Secret } from '@kubernetes/client-node';
import type { Cluster } from './cluster';

const POLL_MS = 100;

/** The images that can be pulled, with their variables. Each has this machine's files. */
const IMAGES: Record<string, NodeJS.ProcessEnv> = {
  'shop-ci:1': { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, FROM_IMAGE: 'yes' },
  'no-node:1': { PATH: '/usr/bin:/bin' },
};

/** A container sees these from the machine, and has a /tmp of its own. */
const SYSTEM = readdirSync('/')
  .filter((name) => !['tmp', 'proc', 'dev', 'sys', 'run'].includes(name))
  .flatMap((name) => ['--ro-bind-try', `/${name}`, `/${name}`]);

interface Running {
  /** The process ID of the container that is running. */
  pid?: number;
  /** The container was killed for its memory. */
  isOutOfMemory?: boolean;
  done: Promise<void>;
}

/**
 * Plays the scheduler and the kubelet of one node, for one namespace. It runs each pod's real command with its
 * variables and volumes, in bubblewrap. The node has no labels, so a pod with a nodeSelector is not scheduled.
 */
export class Kubelet {
  /** While it is set, nothing is reported of a deleted pod, which therefore stays. */
  holdsDeletions = false;
  /** Every pod that it has seen. */
  readonly seen: V1Pod[] = [];
  private readonly running = new Map<string, Running>();
  private readonly base: string;
  private readonly polling: Promise<void>;
  private isStopped = false;

  constructor(
    private readonly cluster: Cluster,
    namespace: string,
  ) {
    this.base = `/api/v1/namespaces/${namespace}`;
    this.polling = this.poll();
  }

  pods = (): Promise<V1Pod[]> => this.cluster.list(`${this.base}/pods`);

  /** Signals a pod's container, as the kernel or a failing node would. */
  signal(pod: V1Pod, signal: NodeJS.Signals): void {
    const pid = this.running.get(nameOf(pod))?.pid;
    try {
      if (pid) process.kill(pid, signal);
    } catch {
      // It has just ended.
    }
  }

  killForMemory(pod: V1Pod): void {
    Object.assign(this.running.get(nameOf(pod)) ?? {}, { isOutOfMemory: true });
    this.signal(pod, 'SIGKILL');
  }

  async setStatus(pod: V1Pod, status: object): Promise<void> {
    await this.cluster.call('PATCH', `${this.base}/pods/${nameOf(pod)}/status`, { status });
  }

  /** The variables that a pod's container gets. It throws if a Secret is missing. */
  async envOf({ image = '', env = [], envFrom = [] }: V1Container): Promise<NodeJS.ProcessEnv> {
    const variables = { ...IMAGES[image] };
    for (const { secretRef } of envFrom) Object.assign(variables, await this.secret(String(secretRef?.name)));
    for (const { name, value, valueFrom } of env) {
      const ref = valueFrom?.secretKeyRef;
      variables[name] = ref ? (await this.secret(String(ref.name)))[ref.key] : value;
    }
    return variables;
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await this.polling;
    for (const pod of this.seen) this.signal(pod, 'SIGKILL');
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  private async secret(name: string): Promise<Record<string, string>> {
    const { data = {} } = await this.cluster.call<V1Secret>('GET', `${this.base}/secrets/${name}`);
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
  }

  private async poll(): Promise<void> {
    for (; !this.isStopped; await delay(POLL_MS))
      // A pod may be deleted at any moment, and a Secret may come after its pod. The next round tries again.
      await Promise.allSettled((await this.pods()).map((pod) => this.sync(pod)));
  }

  private async sync(pod: V1Pod): Promise<void> {
    const { metadata, spec, status } = pod;
    const name = nameOf(pod);
    if (!this.seen.some((other) => nameOf(other) === name)) this.seen.push(pod);
    if (metadata?.deletionTimestamp) return this.remove(pod);
    if (!spec || this.running.has(name)) return;

    if (spec.nodeSelector) {
      const message = "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.";
      const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }];
      return status?.conditions ? undefined : this.setStatus(pod, { conditions });
    }
    if (!spec.nodeName)
      await this.cluster.call('POST', `${this.base}/pods/${name}/binding`, {
        metadata: { name },
        target: { name: 'node' },
      });

    const [container] = spec.containers as [V1Container];
    if (!IMAGES[String(container.image)]) {
      const waiting = { reason: 'ImagePullBackOff', message: `Back-off pulling image "${container.image}"` };
      return this.report(pod, 'Pending', { waiting });
    }
    const env = await this.envOf(container);
    const running: Running = { done: Promise.resolve() };
    this.running.set(name, running);
    running.done = this.run(pod, container, env, running).catch(() => undefined);
  }

  private async remove(pod: V1Pod): Promise<void> {
    if (this.holdsDeletions) return;
    this.signal(pod, 'SIGTERM');
    if (this.running.get(nameOf(pod))?.pid) return;
    if (!['Succeeded', 'Failed'].includes(String(pod.status?.phase)))
      await this.setStatus(pod, { phase: 'Failed' });
    await this.cluster.call('DELETE', `${this.base}/pods/${nameOf(pod)}`, { gracePeriodSeconds: 0 });
  }

  private report(pod: V1Pod, phase: string, state: V1ContainerState): Promise<void> {
    const [{ name, image }] = pod.spec?.containers as [V1Container];
    const ready = state.running !== undefined;
    return this.setStatus(pod, {
      phase,
      containerStatuses: [{ name, image, imageID: '', ready, restartCount: 0, state }],
    });
  }

  private async run(
    pod: V1Pod,
    container: V1Container,
    env: NodeJS.ProcessEnv,
    running: Running,
  ): Promise<void> {
    const folder = join(this.cluster.folder, 'pods', nameOf(pod));
    for (const init of pod.spec?.initContainers ?? [])
      await this.runContainer(pod, init, await this.envOf(init), folder, running);
    const ended = this.runContainer(pod, container, env, folder, running);
    await this.report(pod, 'Running', { running: {} }).catch(() => undefined);
    const { exitCode, output } = await ended;
    await rm(folder, { recursive: true, force: true });
    const reason = running.isOutOfMemory ? 'OOMKilled' : exitCode === 0 ? 'Completed' : 'Error';
    const quotesLog = exitCode !== 0 && container.terminationMessagePolicy === 'FallbackToLogsOnError';
    const terminated = { exitCode, reason, message: quotesLog ? output.slice(-2_048) : undefined };
    await this.report(pod, exitCode === 0 ? 'Succeeded' : 'Failed', { terminated });
  }

  private async runContainer(
    pod: V1Pod,
    { command = [], volumeMounts = [] }: V1Container,
    env: NodeJS.ProcessEnv,
    folder: string,
    running: Running,
  ): Promise<{ exitCode: number; output: string }> {
    const mounts = volumeMounts.flatMap(({ name, mountPath }) => {
      const source =
        pod.spec?.volumes?.find((volume) => volume.name === name)?.hostPath?.path ?? join(folder, name);
      mkdirSync(source, { recursive: true });
      return ['--bind', source, mountPath];
    });
    const own = [
      '--unshare-pid',
      '--as-pid-1',
      '--die-with-parent',
      '--proc',
      '/proc',
      '--dev',
      '/dev',
      '--tmpfs',
      '/tmp',
    ];
    const child = spawn(
      'bwrap',
      [...SYSTEM, ...own, ...mounts, '--chdir', '/', '--info-fd', '3', '--', ...command],
      {
        env,
        stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
      },
    );
    const ended = Promise.all([once(child, 'exit'), text(child.stdio[2] as Readable)]);
    const [info] = await once(child.stdio[3] as Readable, 'data');
    running.pid = Number(/"child-pid": (\d+)/.exec(String(info))?.[1]);
    const [[exitCode], output] = await ended;
    running.pid = undefined;
    return { exitCode: Number(exitCode ?? 137), output };
  }
}

const nameOf = ({ metadata }: V1Pod): string => String(metadata?.name);
