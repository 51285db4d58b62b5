import { setTimeout as delay } from 'node:timers/promises';
import {
  askQuestion,
  failTurn,
  finishTurn,
  type Inbox,
  onInbox,
  readAgent,
  streamReply,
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
/** Losing its owner is not the agent's fault, unless it keeps happening. */
const RETRIES_AFTER_LOSS = 5;

export interface Lodging {
  lease: Lease;
  tools: ToolServer;
  onIdle(): void;
}

/** One agent on its owner: its clone, its process, and the loop that gives that each stored turn. */
export class Seat {
  private working?: Promise<void>;
  private poked = false;
  private workspace?: Workspace;
  private session?: Session;
  private idleTimer?: NodeJS.Timeout;
  /** The turn that the process has in hand. */
  private current?: { n: number; callOff(): void };
  private readonly closing = new AbortController();
  private readonly context: Context & { actor: Actor };

  constructor(
    context: Context,
    private readonly key: AgentKey,
    private readonly lodging: Lodging,
  ) {
    const id = agentId(key.queue, key.n);
    this.context = { ...context, log: context.log.child({ agent: id }), actor: { type: 'agent', id } };
  }

  get busy(): boolean {
    return this.working !== undefined;
  }

  /** The stored turn may have changed. */
  poke(): void {
    this.poked = true;
    this.noticeCancel().catch(() => undefined);
    this.working ??= this.work().then(
      () => {
        this.working = undefined;
        if (this.poked && !this.closing.signal.aborted) this.poke();
        else this.lodging.onIdle();
      },
      (error: unknown) => {
        // The host's next look finds the turn again.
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

  private async noticeCancel(): Promise<void> {
    const { current, context, key } = this;
    if (!current) return;
    if (!(await isTurnOpen(context.db, key, current.n))) current.callOff();
  }

  /** Does `work` if turn `n` is still open and still ours, through any transient fault. */
  private async onTurn(n: number, work: (inbox: Inbox, turn: Turn) => unknown): Promise<boolean> {
    for (; !this.closing.signal.aborted; await delay(RETRY_MS)) {
      try {
        return await onInbox(this.context, this.key, async (inbox) => {
          const { turn, owner } = inbox.agent;
          if (turn?.n !== n || owner !== this.lodging.lease.owner) return false;
          await work(inbox, turn);
          return true;
        });
      } catch (error) {
        if (!isTransient(error)) throw error;
      }
    }
    return false;
  }

  private async fail(n: number, error: string, retries?: number): Promise<void> {
    const failed = await this.onTurn(n, (inbox, turn) => failTurn(inbox, turn, error, retries));
    // The cause is left out, since it may quote what the process printed.
    if (failed) this.context.log.warn("an agent's turn failed");
  }

  private async work(): Promise<void> {
    while (!this.closing.signal.aborted) {
      this.poked = false;
      const agent = await readAgent(this.context.db, this.key);
      const { turn, owner } = agent;
      if (!turn || owner !== this.lodging.lease.owner) return;

      const provider = this.context.config.agents?.providers[agent.provider];
      if (turn.begun) await this.fail(turn.n, 'The landq that ran the turn stopped.', RETRIES_AFTER_LOSS);
      else if (!provider) await this.fail(turn.n, `The config has no provider named ${agent.provider}.`);
      else await this.runTurn(agent, turn, provider);
    }
  }

  private async runTurn(agent: AgentRow, turn: Turn, provider: ProviderConfig): Promise<void> {
    clearTimeout(this.idleTimer);
    try {
      const session = await this.prepare(agent, turn, provider);
      const begin = (inbox: Inbox, stored: Turn): unknown => (inbox.agent.turn = { ...stored, begun: true });
      if (!(await this.onTurn(turn.n, begin))) return;
      const stopReason = await this.converse(session, turn, provider);
      await this.onTurn(turn.n, (inbox, stored) => finishTurn(inbox, stored, stopReason));
    } catch (error) {
      if (isTransient(error) && Date.now() - Number(agent.turnOpenedAt) < provider.startTimeout) throw error;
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
    const firstWords = await briefing(context.db, agent, turn, workspace);
    this.closing.signal.throwIfAborted();
    const pass = await this.lodging.tools.admit(
      backendFor(context, agent, workspace, (asked) => this.ask(asked)),
    );
    // Nothing would end a process that started after the seat closed.
    this.closing.signal.throwIfAborted();
    this.session = new Session(
      commandOf(context, agent.queue, provider, workspace.dir),
      provider,
      pass,
      firstWords,
    );
    await this.session.start();
    return this.session;
  }

  private async converse(session: Session, turn: Turn, { turnTimeout }: ProviderConfig): Promise<string> {
    const reply = new ReplyBuffer((text, offset) =>
      this.onTurn(turn.n, (inbox, stored) => {
        // A commit whose answer was lost is tried again.
        if (inbox.agent.reply.length <= offset) streamReply(inbox, stored, text);
      }),
    );
    const over = new AbortController();
    let timedOut = false;
    const timer = setTimeout(() => over.abort((timedOut = true)), turnTimeout);
    this.current = { n: turn.n, callOff: () => over.abort() };
    // A cancel may have come since the turn was begun.
    if (this.poked) this.poke();
    try {
      const stopReason = await session.prompt(promptOf(turn), (text) => reply.add(text), over.signal);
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
      n !== undefined && (await this.onTurn(n, (inbox, turn) => askQuestion(inbox, turn, question)));
    if (!asked) throw new UserError('wrong-state', 'Your turn has ended, so the question was not asked.');
  }
}
