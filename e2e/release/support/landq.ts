import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { waitFor } from '@landq/testing';

/** A landq command from any checkout. It inherits no setting, so the release and the present code run alike. */
export class Landq {
  stdout = '';
  log = '';
  readonly exitCode: Promise<number | null>;
  private readonly child: ChildProcess;

  constructor(file: string, args: string[], cwd: string, env: Record<string, string>) {
    const { PATH, HOME, TMPDIR } = process.env;
    this.child = spawn(process.execPath, [file, ...args], { cwd, env: { PATH, HOME, TMPDIR, ...env } });
    this.child.stdout?.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => (this.log += text));
    this.exitCode = once(this.child, 'close').then(([code]) => code as number | null);
  }

  private get isAlive(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** Waits for `landq up` to start, and answers its address. */
  async ready(): Promise<string> {
    const url = (): string | undefined => /^landq listening on (\S+)\n/m.exec(this.stdout)?.[1];
    await waitFor('landq to start', () => url() ?? !this.isAlive);
    if (!url()) throw new Error(`landq exited with ${await this.exitCode}: ${this.log}`);
    return String(url());
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    this.child.kill(signal);
    if (this.isAlive) await once(this.child, 'exit');
  }
}
