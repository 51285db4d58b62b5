import { setTimeout as delay } from 'node:timers/promises';
import { Session, type ToolServer } from '@landq/agent-protocols';
import { beginTurn, failTurn, finishStop, finishTurn, type LockedAgent, withAgentLock } from '@landq/agents';
import type { ProviderConfig } from '@landq/config';
import { type Actor, agentId, UserError } from '@landq/contracts';
import { isTransient, messageOf } from '@landq/faults';
import { readRemote } from '@landq/queue';
import {
  type AgentKey,
  type AgentRow,
  findAgent,
  findAgentEvenIfDeleted,
  listAgentClones,
  purgeAgent,
  type Turn,
} from '@landq/storage';
import type { Context } from '@landq/worker';
import { AgentClone } from './agent-clone';
import { backendFor } from './backend';
import { keepFromAgeing, recordClone, removeClones } from './clones';
import { removeEndedBranches } from './land';
import type { AgentsLease } from './lease';
import { briefing } from './prompt';
import { RunningTurn } from './running-turn';

const RETRY_MS = 200;
/**
 * A turn whose owner died is delivered again this many times. That is not the agent's fault, unless it keeps
 * happening.
 */
const RETRIES_AFTER_OWNER_LOSS = 5;

export interface HostServices {
  lease: AgentsLease;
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
  private clone?: AgentClone;
  private session?: Session;
  private idleTimer?: NodeJS.Timeout;
  /** The turn that the process is working on. */
  private current?: RunningTurn;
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
    this.followStoredTurn().catch(() => undefined);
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
    await this.clone?.removeHome();
    if (this.clone) await keepFromAgeing(this.context, this.clone.dir);
  }

  private async followStoredTurn(): Promise<void> {
    const { current, context, key } = this;
    if (!current) return;
    const stored = await findAgent(context.db, key);
    current.follow(stored);
    // A deleted agent gets no time to heed a cancel.
    if (!stored) await this.session?.close();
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
        // The agent has been deleted.
        if (
          error instanceof UserError &&
          error.code === 'not-found' &&
          !(await findAgent(this.context.db, this.key))
        )
          return false;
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
      const agent = await findAgentEvenIfDeleted(this.context.db, this.key);
      if (agent?.owner !== this.host.lease.owner) return;
      if (agent.stopping) {
        await this.stop(agent);
        continue;
      }
      const { turn } = agent;
      if (!turn) return;

      const provider = this.context.config.agents?.providers[agent.provider];
      // A turn that has begun but is not running here was cut off, usually because its last owner died.
      if (turn.begun)
        await this.fail(turn.n, 'The landq that ran the turn stopped.', RETRIES_AFTER_OWNER_LOSS);
      else if (!provider) await this.fail(turn.n, `The config has no provider named ${agent.provider}.`);
      else await this.runTurn(agent, turn, provider);
    }
  }

  /** Even a process that has heeded the cancel is ended, since it may have left work running in the background. */
  private async stop(agent: AgentRow): Promise<void> {
    const { context, key } = this;
    await this.session?.close();
    if (agent.deleted) {
      await removeClones(context, await listAgentClones(context.db, key));
      await purgeAgent(context.db, key);
      context.log.info("a deleted agent's transcript was removed");
      return readRemote(context.contextOf(key.queue))
        .then(({ refs }) => removeEndedBranches(context, agent, [...refs.keys()]))
        .catch((error: unknown) =>
          context.log.warn({ fault: messageOf(error) }, "a deleted agent's branches stay on the remote"),
        );
    }
    await withAgentLock({ ...context, actor: undefined }, key, finishStop).catch((error: unknown) => {
      // It has been deleted meanwhile, which the next round sees.
      if (!(error instanceof UserError)) throw error;
    });
  }

  private async runTurn(agent: AgentRow, turn: Turn, provider: ProviderConfig): Promise<void> {
    clearTimeout(this.idleTimer);
    try {
      const session = await this.prepare(agent, turn, provider);
      if (!(await this.withOpenTurn(turn.n, beginTurn))) return;
      this.current = new RunningTurn(turn, provider, session, (work) => this.withOpenTurn(turn.n, work));
      // The turn may have been cancelled after it was marked as begun and before `current` was set.
      if (this.woken) this.wake();
      const stopReason = await this.current.deliver().finally(() => (this.current = undefined));
      await this.withOpenTurn(turn.n, (locked, stored) => finishTurn(locked, stored, stopReason));
    } catch (error) {
      // After a transient fault the turn stays open and is tried again, until `startTimeout` has passed.
      const { turnOpenedAt } = agent;
      const mayRetry = turnOpenedAt !== null && Date.now() - turnOpenedAt < provider.startTimeout;
      if (isTransient(error) && mayRetry) throw error;
      await this.fail(turn.n, messageOf(error), provider.retries);
    } finally {
      this.idleTimer = setTimeout(() => void this.session?.close(), provider.idleTimeout).unref();
      if (this.clone) await keepFromAgeing(this.context, this.clone.dir);
    }
  }

  private async prepare(agent: AgentRow, turn: Turn, provider: ProviderConfig): Promise<Session> {
    const { context } = this;
    if (!this.clone?.exists) {
      await this.session?.close();
      await this.clone?.removeHome();
      const opened = await AgentClone.open(context, agent, provider);
      await recordClone(context, agent, opened);
      this.clone = opened;
    }
    await this.clone.refresh(agent);
    if (this.session?.alive) return this.session;
    // What the last process left running must be gone before the next starts.
    await this.session?.close();

    const { clone } = this;
    const instructions = await briefing(context.db, agent, turn, clone);
    this.closing.signal.throwIfAborted();
    const command = await clone.commandForProcess();
    const toolAccess = await this.host.tools.grant(backendFor(context, this.key, clone, () => this.current));
    // If `close` has been called meanwhile, nothing would ever stop a process that started now.
    if (this.closing.signal.aborted) toolAccess.revoke();
    this.closing.signal.throwIfAborted();
    this.session = new Session(command, provider, toolAccess, instructions);
    await this.session.start();
    return this.session;
  }
}
