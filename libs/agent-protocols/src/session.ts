import { Readable, Writable } from 'node:stream';
import { setImmediate as nextTick } from 'node:timers/promises';
import {
  client,
  type ClientConnection,
  type ContentBlock,
  ndJsonStream,
  PROTOCOL_VERSION,
} from '@agentclientprotocol/sdk';
import { formatDuration, type ProviderConfig } from '@landq/config';
import { messageOf } from '@landq/faults';
import { Mask } from '@landq/processes';
import { ActivePrompt, type PromptListener } from './active-prompt';
import type { AgentCommand } from './command';
import { PRESETS } from './presets';
import { AgentProcess } from './process';
import type { ToolAccess } from './tool-server';

/** One process, and the Agent Client Protocol session in it. */
export class Session {
  /** Hides the secrets that the process was given. All that it says must pass through this. */
  readonly mask: Mask;
  private readonly process: AgentProcess;
  private readonly connection: ClientConnection;
  private sessionId = '';
  private activePrompt?: ActivePrompt;

  constructor(
    private readonly command: AgentCommand,
    private readonly provider: ProviderConfig,
    private readonly toolAccess: ToolAccess,
    /** This text is sent ahead of the first prompt. */
    private briefing: string | undefined,
  ) {
    this.mask = new Mask([...command.secrets, toolAccess.credential]);
    this.process = new AgentProcess(command, this.mask);
    const { stdin, stdout } = this.process.child;
    this.connection = client({ name: 'landq' })
      .onNotification('session/update', ({ params }) => this.activePrompt?.onUpdate(params.update))
      .onRequest(
        'session/request_permission',
        ({ params }) => this.activePrompt?.decide(params) ?? { outcome: { outcome: 'cancelled' } },
      )
      .connect(ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>));
    void Promise.race([this.process.ended, this.connection.closed]).then(() => this.close());
  }

  get alive(): boolean {
    return !this.connection.signal.aborted;
  }

  async start(): Promise<void> {
    const { agent } = this.connection;
    const preset = this.provider.preset && PRESETS[this.provider.preset];
    const { startTimeout, authMethod = preset?.authMethod } = this.provider;
    let timedOut = false;
    let offered: string[] = [];
    const timer = setTimeout(() => {
      timedOut = true;
      this.connection.close();
    }, startTimeout);
    try {
      const { protocolVersion, authMethods = [] } = await agent.request('initialize', {
        protocolVersion: PROTOCOL_VERSION,
        clientCapabilities: {},
      });
      if (protocolVersion !== PROTOCOL_VERSION)
        throw new Error(`it speaks version ${protocolVersion} of the protocol`);
      offered = authMethods.map(({ id }) => id);
      if (authMethod) await agent.request('authenticate', { methodId: authMethod });
      const session = await agent.request('session/new', {
        cwd: this.command.cwd,
        mcpServers: [this.toolAccess.server],
        _meta: preset?.sessionMeta,
      });
      this.sessionId = session.sessionId;
    } catch (error) {
      const cause = await this.describeFailure(error);
      if (this.alive && offered.length > 0)
        cause.message += ` (its authMethod may be: ${this.mask.text(offered.join(', '))})`;
      await this.close();
      throw timedOut
        ? new Error(`The agent opened no session within ${formatDuration(startTimeout)}.`)
        : cause;
    } finally {
      clearTimeout(timer);
    }
  }

  /**
   * Sends a prompt and returns the stop reason. After a cancel, a process that does not stop in time
   * is ended.
   */
  async prompt(texts: string[], listener: PromptListener): Promise<string> {
    const { cancelled } = listener;
    const { sessionId, connection, briefing, provider } = this;
    const prompt: ContentBlock[] = [...(briefing ? [briefing] : []), ...texts].map((text) => ({
      type: 'text',
      text,
    }));
    let timer: NodeJS.Timeout | undefined;
    function cancel(): void {
      connection.agent.notify('session/cancel', { sessionId }).catch(() => undefined);
      timer = setTimeout(() => connection.close(), provider.cancelTimeout);
    }
    cancelled.addEventListener('abort', cancel);
    this.activePrompt = new ActivePrompt(provider, listener, {
      mask: this.mask,
      clone: this.command.cwd,
    });
    this.briefing = undefined;
    let isComplete = false;
    try {
      const { stopReason } = await connection.agent.request('session/prompt', { sessionId, prompt });
      isComplete = stopReason === 'end_turn';
      return stopReason;
    } catch (error) {
      const cause = await this.describeFailure(error);
      if (cancelled.aborted) return 'cancelled';
      throw cause;
    } finally {
      cancelled.removeEventListener('abort', cancel);
      clearTimeout(timer);
      // Updates that arrived just before the response may not have reached their handler yet.
      await nextTick();
      this.activePrompt?.end(isComplete);
      this.activePrompt = undefined;
    }
  }

  async close(): Promise<void> {
    this.toolAccess.revoke();
    this.connection.close();
    await this.process.stop();
  }

  private async describeFailure(error: unknown): Promise<Error> {
    if (!this.alive) return new Error(await this.process.stop());
    const { data } = error as { data?: unknown };
    const cause = `${messageOf(error)}${data === undefined ? '' : ` ${JSON.stringify(data)}`}`;
    return new Error(`The agent failed: ${this.mask.text(cause)}`);
  }
}
