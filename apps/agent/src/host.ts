import { ToolServer } from '@landq/agent-protocols';
import type { AgentsConfig } from '@landq/config';
import { agentId } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import { type AgentKey, claimAgent, listClaimableAgents } from '@landq/storage';
import type { Context } from '@landq/worker';
import { HostedAgent } from './hosted-agent';
import { type AgentsLease, takeAgentsLease } from './lease';

/**
 * Runs this replica's agents under one lease. An agent stays with the same replica, because its clone is
 * there.
 */
export class Host {
  /** The agents by ID, with the least recently used first. */
  private readonly hostedAgents = new Map<string, HostedAgent>();
  private readonly tools = new ToolServer();

  private constructor(
    private readonly context: Context,
    private readonly settings: AgentsConfig,
    readonly lease: AgentsLease,
  ) {
    lease.signal.addEventListener('abort', () => void this.closeAgents());
  }

  static async open(context: Context, settings: AgentsConfig): Promise<Host> {
    return new Host(context, settings, await takeAgentsLease(context.db));
  }

  wake(id: string): void {
    this.hostedAgents.get(id)?.wake();
  }

  /**
   * Finds the work that no notification or message announced: the turns of agents whose owner's lease has
   * expired, and turns that waited because this replica was full.
   */
  async poll(): Promise<void> {
    for (const hosted of this.hostedAgents.values()) if (hosted.busy) hosted.wake();
    await this.takeOpenTurns();
  }

  private async takeOpenTurns(): Promise<void> {
    const { db, queueContexts } = this.context;
    const queues = queueContexts.map(({ queue }) => queue);
    const open = await listClaimableAgents(db, queues, this.lease.owner, this.settings.maxProcesses * 2);
    for (const key of open) await this.runOpenTurn(key);
  }

  private get hasRoom(): boolean {
    const busy = [...this.hostedAgents.values()].filter((hosted) => hosted.busy).length;
    return !this.lease.signal.aborted && busy < this.settings.maxProcesses;
  }

  /** Runs an agent's open turn here, unless the agent has another owner or `maxProcesses` agents are busy. */
  async runOpenTurn(key: AgentKey): Promise<void> {
    const id = agentId(key.queue, key.n);
    const claimed = this.hostedAgents.has(id) || (this.hasRoom && (await this.claim(key)));
    if (!claimed) return;
    const hosted = this.hostedAgents.get(id) ?? this.addAgent(key);
    if (!hosted) return;
    // Deleting and setting it again moves the agent to the end of the map.
    this.hostedAgents.delete(id);
    this.hostedAgents.set(id, hosted);
    hosted.wake();
  }

  private claim({ queue, n }: AgentKey): Promise<boolean> {
    // Looking up the queue throws if this replica's config lacks the queue.
    const queueContext = this.context.contextOf(queue);
    return claimAgent(queueContext.db, { queue, n }, this.lease.owner);
  }

  /**
   * Makes a `HostedAgent` if there is room. At the limit, it replaces the idle agent that was least recently
   * used.
   */
  private addAgent(key: AgentKey): HostedAgent | undefined {
    if (!this.hasRoom) return undefined;
    const [idleId, idle] = [...this.hostedAgents].find(([, hosted]) => !hosted.busy) ?? [];
    if (idleId && this.hostedAgents.size >= this.settings.maxProcesses) {
      this.hostedAgents.delete(idleId);
      void idle?.close();
    }
    const { context, lease, tools } = this;
    const onIdle = (): void => {
      if (lease.signal.aborted || this.hostedAgents.size < this.settings.maxProcesses) return;
      this.takeOpenTurns().catch((error: unknown) =>
        context.log.debug({ fault: messageOf(error) }, 'a look failed'),
      );
    };
    return new HostedAgent(context, key, { lease, tools, onIdle });
  }

  private async closeAgents(): Promise<void> {
    await Promise.all([...this.hostedAgents.values()].map((hosted) => hosted.close()));
  }

  /** Stops every agent. Turns that were under way stay open, and their next owner delivers them again. */
  async close(): Promise<void> {
    this.lease.abort();
    await this.closeAgents();
    await this.tools.close();
    await this.lease.release();
  }
}
