import { UserError } from '@landq/faults';
import { logTail, runTethered, type Command, type Tethered } from './tethered';
import { cameTrue } from './wait';

export type Say = (line: string) => void;

/** How to run one kind of server in its folder. */
export interface Recipe {
  name: string;
  url: string;
  command: Command;
  /** Runs before every start. */
  prepare(): Promise<void>;
  answers(): Promise<boolean>;
}

// Recovery after a crash can be slow on a large database.
const START_MS = 300_000;
const STOP_MS = 30_000;
const RESTART_MS = { first: 200, longest: 10_000 };

/** One private server, which is started again if it dies unasked. */
export class Server {
  private process?: Tethered;
  private restart?: NodeJS.Timeout;
  private wanted = false;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly recipe: Recipe,
    private readonly folder: string,
    private readonly say: Say,
  ) {}

  start(): Promise<void> {
    this.wanted = true;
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
    const { name, command, prepare, answers } = this.recipe;
    await prepare();
    const process = (this.process = await runTethered(command, this.folder));
    const settled = await cameTrue(async () => !process.isRunning() || (await answers()), START_MS);
    if (settled && process.isRunning()) {
      void process.ended.then((how) => this.revive(process, how));
      return;
    }
    process.signal('SIGKILL');
    const how = await process.ended;
    const cause = settled ? how : `no answer in ${START_MS / 1000} s`;
    throw new UserError('server-failed', `${name} did not start (${cause}). ${logTail(this.folder)}`);
  }

  private revive(process: Tethered, how: string): void {
    if (!this.wanted || process !== this.process) return;
    this.say(`${this.recipe.name} stopped (${how}); starting it again`);
    this.restartAfter(RESTART_MS.first);
  }

  private restartAfter(ms: number): void {
    this.restart = setTimeout(() => {
      if (!this.wanted) return;
      this.start().catch((error: Error) => {
        this.say(error.message);
        if (this.wanted) this.restartAfter(Math.min(ms * 2, RESTART_MS.longest));
      });
    }, ms);
  }

  private end(signal: NodeJS.Signals): Promise<void> {
    this.wanted = false;
    clearTimeout(this.restart);
    return this.inTurn(async () => {
      const process = this.process;
      if (!process) return;
      this.process = undefined;
      process.signal(signal);
      const patience = setTimeout(() => process.signal('SIGKILL'), STOP_MS);
      await process.ended;
      clearTimeout(patience);
    });
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.turn.then(step);
    this.turn = done.catch(() => undefined);
    return done;
  }
}
