import { setTimeout as delay } from 'node:timers/promises';
import {
  askQuestion,
  failTurn,
  finishTurn,
  type LockedAgent,
  readAgent,
  streamReply,
  withAgentLock,
} from '@landq/agents';
import { formatDuration, type ProviderConfig } from '@landq/config';
import { type Actor, agentId, type Question, UserError } from '@landq/contracts';
import { isTransient, messageOf } from '@landq/faults';
import { type AgentKey, type AgentRow, isTurnOpen, type Turn } from '@landq/storage';
import type { Context } from '@landq/worker';
import { backendFor } from './backend';
import type { Lease } from './lease';
import { commandOf } from './process';
import { briefing, promptOf } from './prompt';
import { ReplyBuffer } from './reply-buffer';
import { Session } from './session';
import type { ToolServer } from './tool-server';
import { Workspace } from './workspace';

const RETRY_MS = 200;
/**
 * A turn whose owner died is delivered again this many times. That is not the agent's fault, unless it keeps
 * happening.
 */
const RETRIES_AFTER_OWNER_LOSS = 5;

export interface HostServices {
  lease: Lease;
  tools: ToolServer;
  onIdle(): void;
}

/**
 * An agent on the replica that owns it. It has a clone and a process, and gives each stored turn to that
 * process.
 */
export class HostedAgent {
  private working?: Promise<void>;
  private woken = false;
  private workspace?: Workspace;
  private session?: Session;
  private idleTimer?: NodeJS.Timeout;
  /** The turn that the process is working on. */
  private current?: { n: number; cancel(): void };
  private readonly closing = new AbortController();
  private readonly context: Context & { actor: Actor };

  constructor(
    context: Context,
    private readonly key: AgentKey,
    private readonly host: HostServices,
  ) {
    const id = agentId(key.queue, key.n);
    this.context = { ...context, log: context.log.child({ agent: id }), actor: { type: 'agent', id } };
  }

  get busy(): boolean {
    return this.working !== undefined;
  }

  /** Reads the agent's stored turn again, to start a new one or to cancel one that has been ended elsewhere. */
  wake(): void {
    this.woken = true;
    this.cancelIfTurnEnded().catch(() => undefined);
    this.working ??= this.work().then(
      () => {
        this.working = undefined;
        if (this.woken && !this.closing.signal.aborted) this.wake();
        else this.host.onIdle();
      },
      (error: unknown) => {
        // The turn is still open, so the host's next poll finds it again.
        this.working = undefined;
        if (!isTransient(error)) this.context.log.error({ err: error }, "an agent's turn could not be run");
      },
    );
  }

  async close(): Promise<void> {
    this.closing.abort();
    clearTimeout(this.idleTimer);
    await this.session?.close();
  }

  private async cancelIfTurnEnded(): Promise<void> {
    const { current, context, key } = this;
    if (!current) return;
    if (!(await isTurnOpen(context.db, key, current.n))) current.cancel();
  }

  /**
   * Runs `work` under the agent's lock if turn `n` is still open and this replica still owns the agent, and
   * returns whether it ran. Transient faults are retried.
   */
  private async withOpenTurn(
    n: number,
    work: (locked: LockedAgent, turn: Turn) => unknown,
  ): Promise<boolean> {
    for (; !this.closing.signal.aborted; await delay(RETRY_MS)) {
      try {
        return await withAgentLock(this.context, this.key, async (locked) => {
          const { turn, owner } = locked.agent;
          if (turn?.n !== n || owner !== this.host.lease.owner) return false;
          await work(locked, turn);
          return true;
        });
      } catch (error) {
        if (!isTransient(error)) throw error;
      }
    }
    return false;
  }

  private async fail(n: number, error: string, retries?: number): Promise<void> {
    const failed = await this.withOpenTurn(n, (locked, turn) => failTurn(locked, turn, error, retries));
    // The error is not logged, since it may quote what the process printed.
    if (failed) this.context.log.warn("an agent's turn failed");
  }

  private async work(): Promise<void> {
    while (!this.closing.signal.aborted) {
      this.woken = false;
      const agent = await readAgent(this.context.db, this.key);
      const { turn, owner } = agent;
      if (!turn || owner !== this.host.lease.owner) return;

      const provider = this.context.config.agents?.providers[agent.provider];
      // A turn that has begun but is not running here was cut off, usually because its last owner died.
      if (turn.begun)
        await this.fail(turn.n, 'The landq that ran the turn stopped.', RETRIES_AFTER_OWNER_LOSS);
      else if (!provider) await this.fail(turn.n, `The config has no provider named ${agent.provider}.`);
      else await this.runTurn(agent, turn, provider);
    }
  }

  private async runTurn(agent: AgentRow, turn: Turn, provider: ProviderConfig): Promise<void> {
    clearTimeout(this.idleTimer);
    try {
      const session = await this.prepare(agent, turn, provider);
      const begin = (locked: LockedAgent, stored: Turn): void => {
        locked.agent.turn = { ...stored, begun: true };
      };
      if (!(await this.withOpenTurn(turn.n, begin))) return;
      const stopReason = await this.deliverTurn(session, turn, provider);
      await this.withOpenTurn(turn.n, (locked, stored) => finishTurn(locked, stored, stopReason));
    } catch (error) {
      // After a transient fault the turn stays open and is tried again, until `startTimeout` has passed.
      const { turnOpenedAt } = agent;
      const mayRetry = turnOpenedAt !== null && Date.now() - turnOpenedAt < provider.startTimeout;
      if (isTransient(error) && mayRetry) throw error;
      await this.fail(turn.n, messageOf(error), provider.retries);
    } finally {
      this.idleTimer = setTimeout(() => void this.session?.close(), provider.idleTimeout).unref();
    }
  }

  private async prepare(agent: AgentRow, turn: Turn, provider: ProviderConfig): Promise<Session> {
    const { context } = this;
    if (!this.workspace?.exists) {
      await this.session?.close();
      this.workspace = await Workspace.open(context, agent);
    }
    await this.workspace.refresh();
    if (this.session?.alive) return this.session;

    const { workspace } = this;
    const instructions = await briefing(context.db, agent, turn, workspace);
    this.closing.signal.throwIfAborted();
    const toolAccess = await this.host.tools.grant(
      backendFor(context, agent, workspace, (asked) => this.ask(asked)),
    );
    // If `close` has been called meanwhile, nothing would ever stop a process that started now.
    this.closing.signal.throwIfAborted();
    this.session = new Session(
      commandOf(context, agent.queue, provider, workspace.dir),
      provider,
      toolAccess,
      instructions,
    );
    await this.session.start();
    return this.session;
  }

  private async deliverTurn(session: Session, turn: Turn, { turnTimeout }: ProviderConfig): Promise<string> {
    const reply = new ReplyBuffer((text, offset) =>
      this.withOpenTurn(turn.n, (locked, stored) => {
        // A transaction is retried if the reply to its commit was lost, so this text may be stored already.
        if (locked.agent.reply.length <= offset) streamReply(locked, stored, text);
      }),
    );
    const cancellation = new AbortController();
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      cancellation.abort();
    }, turnTimeout);
    this.current = { n: turn.n, cancel: () => cancellation.abort() };
    // The turn may have been cancelled after it was marked as begun and before `current` was set.
    if (this.woken) this.wake();
    try {
      const stopReason = await session.prompt(promptOf(turn), (text) => reply.add(text), cancellation.signal);
      if (timedOut) throw new Error(`The turn took over its limit of ${formatDuration(turnTimeout)}.`);
      return stopReason;
    } finally {
      clearTimeout(timer);
      this.current = undefined;
      await reply.flush();
    }
  }

  private async ask(question: Question): Promise<void> {
    const n = this.current?.n;
    const asked =
      n !== undefined && (await this.withOpenTurn(n, (locked, turn) => askQuestion(locked, turn, question)));
    if (!asked) throw new UserError('wrong-state', 'Your turn has ended, so the question was not asked.');
  }
}
