import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';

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

/** One built bundle, running in a process of its own. */
export class Running {
  stdout = '';
  stderr = '';
  readonly exited: Promise<number | null>;
  private readonly child: ChildProcess;

  constructor(bundle: string, args: string[], env: NodeJS.ProcessEnv, cwd?: string) {
    this.child = spawn(process.execPath, [...NODE_FLAGS, join(DIST, bundle), ...args], {
      cwd,
      env: ownEnv(env),
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.child.stdout?.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    this.exited = once(this.child, 'close').then(([code]) => code as number | null);
  }

  static worker = (app: string, env: NodeJS.ProcessEnv): Running =>
    new Running(`apps/${app}/main.js`, [], env);
  static cli = (args: string[], env: NodeJS.ProcessEnv, cwd?: string): Running =>
    new Running('landq.js', args, env, cwd);

  get pid(): number {
    return Number(this.child.pid);
  }

  get isAlive(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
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
    this.child.kill(signal);
    // Not `exited`: after a SIGKILL, what it started may hold its pipes a while longer.
    if (this.isAlive) await once(this.child, 'exit');
    return this.child.exitCode;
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

/** A zombie has ended, and only waits to be collected. */
export function isRunning(pid: number): Promise<boolean> {
  return new Promise((resolve) =>
    execFile('ps', ['-o', 'stat=', '-p', String(pid)], (error, stdout) =>
      resolve(!error && !stdout.trim().startsWith('Z')),
    ),
  );
}
