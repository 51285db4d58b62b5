import { UserError, waitUntil } from '@landq/faults';
import pLimit from 'p-limit';
import { type Child, type Command, logTail, startChild } from './child-process';

export type Say = (line: string) => void;

/** How to run one kind of server in its folder. */
export interface ServerSpec {
  name: string;
  url: string;
  command: Command;
  /** This runs before every start. */
  prepare(): Promise<void>;
  isReady(): Promise<boolean>;
}

// Recovery after a crash can be slow on a large database.
const START_MS = 300_000;
const STOP_MS = 30_000;
const RESTART_MS = { first: 200, longest: 10_000 };

/** One private server, which is started again if it exits without being told to. */
export class Server {
  private process?: Child;
  private restartTimer?: NodeJS.Timeout;
  private shouldRun = false;
  /** Runs starts and stops one at a time, in the order in which they were asked for. */
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly spec: ServerSpec,
    private readonly folder: string,
    private readonly say: Say,
  ) {}

  start(): Promise<void> {
    this.shouldRun = true;
    return this.inTurn(() => this.launch());
  }

  kill(): Promise<void> {
    return this.end('SIGKILL');
  }

  stop(): Promise<void> {
    return this.end('SIGTERM');
  }

  private async launch(): Promise<void> {
    if (this.process?.isRunning()) return;
    const { name, command, prepare, isReady } = this.spec;
    await prepare();
    const process = (this.process = await startChild(command, this.folder));
    const readyOrExited = await waitUntil(async () => !process.isRunning() || (await isReady()), START_MS);
    if (readyOrExited && process.isRunning()) {
      void process.ended.then((exit) => this.onExit(process, exit));
      return;
    }
    process.signal('SIGKILL');
    const exit = await process.ended;
    const cause = readyOrExited ? exit : `no answer in ${START_MS / 1000} s`;
    throw new UserError('server-failed', `${name} did not start (${cause}). ${logTail(this.folder)}`);
  }

  private onExit(process: Child, exit: string): void {
    if (!this.shouldRun || process !== this.process) return;
    this.say(`${this.spec.name} stopped (${exit}); starting it again`);
    this.restartAfter(RESTART_MS.first);
  }

  private restartAfter(ms: number): void {
    this.restartTimer = setTimeout(() => {
      if (!this.shouldRun) return;
      this.start().catch((error: Error) => {
        this.say(error.message);
        if (this.shouldRun) this.restartAfter(Math.min(ms * 2, RESTART_MS.longest));
      });
    }, ms);
  }

  private end(signal: NodeJS.Signals): Promise<void> {
    this.shouldRun = false;
    clearTimeout(this.restartTimer);
    return this.inTurn(async () => {
      const process = this.process;
      if (!process) return;
      this.process = undefined;
      process.signal(signal);
      const forceKill = setTimeout(() => process.signal('SIGKILL'), STOP_MS);
      await process.ended;
      clearTimeout(forceKill);
    });
  }
}
