import { EventEmitter, once } from 'node:events';
import type { PermissionRequest, Session } from '@landq/agent-protocols';
import { askPermission, closePermission, type LockedAgent, streamActivity, streamReply } from '@landq/agents';
import { formatDuration, type ProviderConfig } from '@landq/config';
import type { AgentRow, Turn } from '@landq/storage';
import { promptOf } from './prompt';
import { ReplyBuffer } from './reply-buffer';

/** Runs `work` under the agent's lock if the turn is still open, and returns whether it ran. */
export type WhileOpen = (work: (locked: LockedAgent, turn: Turn) => unknown) => Promise<boolean>;

/** A turn that a process is working on. */
export class RunningTurn {
  private readonly cancellation = new AbortController();
  /** Emits a permission request's ID when a person has answered it. */
  private readonly answers = new EventEmitter();
  private readonly reply = new ReplyBuffer((text, offset, items) =>
    this.whileOpen(async (locked, stored) => {
      await streamReply(locked, stored, text, offset);
      streamActivity(locked, stored, items);
    }),
  );

  constructor(
    readonly turn: Turn,
    private readonly provider: ProviderConfig,
    readonly session: Session,
    readonly whileOpen: WhileOpen,
  ) {}

  /** Acts on what people have done since the turn began: a stop, an interrupt or an answer. */
  follow(stored: AgentRow | undefined): void {
    if (stored?.turn?.n !== this.turn.n) return this.cancellation.abort();
    for (const { id, answer } of stored.permissions ?? []) if (answer) this.answers.emit(id);
  }

  /** Gives the turn to the process, and returns the stop reason. */
  async deliver(): Promise<string> {
    const { cancellation, reply, provider, session } = this;
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      cancellation.abort();
    }, provider.turnTimeout);
    try {
      const stopReason = await session.prompt(promptOf(this.turn), {
        cancelled: cancellation.signal,
        onText: (text) => reply.addText(text),
        onActivity: (item) => reply.addItem(item),
        ask: (request) => this.askPerson(request),
      });
      if (timedOut)
        throw new Error(`The turn took over its limit of ${formatDuration(provider.turnTimeout)}.`);
      return stopReason;
    } finally {
      clearTimeout(timer);
      cancellation.abort();
      await reply.flush();
    }
  }

  private async askPerson(request: PermissionRequest): Promise<{ allow: boolean; by: string }> {
    await this.reply.flush();
    if (await this.whileOpen((locked) => askPermission(locked, request))) {
      const timer = setTimeout(() => this.answers.emit(request.id), this.provider.askTimeout);
      await once(this.answers, request.id, { signal: this.cancellation.signal }).catch(() => undefined);
      clearTimeout(timer);
    }
    let answer = { allow: false, by: 'the end of its turn' };
    if (this.cancellation.signal.aborted) return answer;
    await this.whileOpen(
      (locked) => (answer = closePermission(locked, request.id) ?? { allow: false, by: 'a timeout' }),
    );
    return answer;
  }
}
