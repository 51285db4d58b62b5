import { type ChildProcess, execFile, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { isRunningWith, waitFor } from '@landq/testing';
import { canReuse, isAlive, release, runReusably } from './reusable';

const DIST = join(__dirname, '../../dist');

const PACK = process.env.TEST_DEPENDENCY_PACK;
// `fetch` parses HTTP in WebAssembly, and optimising that takes longer than a short process gains from it.
const SKIP_WASM_OPTIMISER = '--liftoff-only';

/** Node's options for a process that a test starts. Only Jest sets them, so benchmarks run landq as users do. */
export const NODE_FLAGS = PACK ? ['--require', join(PACK, 'preload.js'), SKIP_WASM_OPTIMISER] : [];

export const WORKERS = [
  'gateway',
  'batch',
  'speculate',
  'build',
  'runway',
  'merge-signal',
  'conclude',
  'dlq',
];

// Node parses extra certificates at every start, which takes long, and stories speak only plain HTTP.
const LEFT_OUT = /^LANDQ_(?!CACHE_DIR|\w+_SERVER)|^FORCE_COLOR|^NODE_EXTRA_CA_CERTS/;

const ownEnv = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !LEFT_OUT.test(name))),
  ...env,
});

function spawnBundle(bundle: string, args: string[], env: NodeJS.ProcessEnv, cwd?: string): ChildProcess {
  return spawn(process.execPath, [...NODE_FLAGS, join(DIST, bundle), ...args], {
    cwd,
    env: ownEnv(env),
    stdio: ['ignore', 'pipe', 'pipe'],
  });
}

/** One built bundle, running in a process of its own. */
export class Running {
  stdout = '';
  stderr = '';
  readonly exited: Promise<number | null>;
  private released = false;

  private constructor(private readonly child: ChildProcess) {
    for (const name of ['stdout', 'stderr'] as const) {
      // A reusable process ends a run's output with a NUL.
      child[name]?.setEncoding('utf8').on('data', (text: string) => (this[name] += text.replace(/\0$/, '')));
    }
    this.exited = once(child, 'close').then(([code]) => code as number | null);
  }

  static worker = (app: string, env: NodeJS.ProcessEnv): Running =>
    new Running(spawnBundle(`apps/${app}/main.js`, [], env));
  static cli = (args: string[], env: NodeJS.ProcessEnv, cwd?: string): Running =>
    new Running(spawnBundle('landq.js', args, env, cwd));

  /** Runs `landq up`, if possible in a process that an earlier story has released. */
  static up(args: string[], env: NodeJS.ProcessEnv): Running {
    // Node reads its own variables only when it starts.
    if (!canReuse || Object.keys(env).some((name) => name.startsWith('NODE_')))
      return Running.cli(['up', ...args], env);
    return new Running(runReusably(NODE_FLAGS, join(DIST, 'landq.js'), ['up', ...args], ownEnv(env)));
  }

  get pid(): number {
    return Number(this.child.pid);
  }

  get isAlive(): boolean {
    return !this.released && isAlive(this.child);
  }

  /** Waits for the line that says it has started, and returns the address in it, if any. */
  async ready(): Promise<string> {
    const started = (): RegExpExecArray | null =>
      /^landq .*(?:listening on (\S+)|is running)$/m.exec(this.stdout);
    await waitFor('landq to start', () => started() ?? !this.isAlive);
    if (!started()) throw new Error(`landq exited with ${await this.exited}: ${this.stderr}`);
    return started()?.[1] ?? '';
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    if (this.released) return 0;
    this.child.kill(signal);
    // `exited` waits for the pipes to close, and after a SIGKILL its children may keep them open.
    if (this.isAlive) await once(this.child, 'exit');
    return this.child.exitCode;
  }

  /** Sends SIGTERM to it and to all that it has started, as a service manager does. */
  async stopWithChildren(): Promise<void> {
    const listing = execFileSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' });
    const rows = listing.split('\n').map((line) => line.trim().split(/ +/).map(Number));
    const family = new Set([this.pid]);
    for (const member of family)
      for (const [pid, parent] of rows) if (pid && parent === member) family.add(pid);
    // `kill` goes on if one of them has already ended.
    spawnSync('kill', ['-TERM', ...[...family].map(String)]);
    await this.stop();
  }

  /** Stops it at the end of a story, when its process may be kept for another. */
  async release(): Promise<void> {
    if (this.isAlive && this.child.connected) this.released = await release(this.child);
    else await this.stop();
  }
}

export interface CliResult {
  code: number;
  stdout: string;
  stderr: string;
}

export function runCli(args: string[], env: NodeJS.ProcessEnv = {}, cwd?: string): Promise<CliResult> {
  return new Promise((resolve) => {
    const options = { cwd, env: ownEnv(env), maxBuffer: 64 * 1024 * 1024 };
    execFile(
      process.execPath,
      [...NODE_FLAGS, join(DIST, 'landq.js'), ...args],
      options,
      (error, stdout, stderr) => resolve({ code: error ? Number(error.code) : 0, stdout, stderr }),
    );
  });
}

/** A zombie process counts as ended. */
export async function isRunning(pid: number | string): Promise<boolean> {
  if (typeof pid === 'string') return isRunningWith(pid);
  return new Promise((resolve) =>
    execFile('ps', ['-o', 'stat=', '-p', String(pid)], (error, stdout) =>
      resolve(!error && !stdout.trim().startsWith('Z')),
    ),
  );
}
