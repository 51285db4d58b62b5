import type { AgentsConfig } from '@landq/config';
import { agentId } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import { type AgentKey, claimAgent, listClaimableAgents } from '@landq/storage';
import type { Context } from '@landq/worker';
import { type Lease, takeLease } from './lease';
import { Seat } from './seat';
import { ToolServer } from './tool-server';

/** The agents that this replica runs under one lease. An agent stays with its owner, since its clone is there. */
export class Host {
  /** The least recently used first. */
  private readonly seats = new Map<string, Seat>();
  private readonly tools = new ToolServer();

  private constructor(
    private readonly context: Context,
    private readonly settings: AgentsConfig,
    readonly lease: Lease,
  ) {
    lease.signal.addEventListener('abort', () => void this.emptySeats());
  }

  static async open(context: Context, settings: AgentsConfig): Promise<Host> {
    return new Host(context, settings, await takeLease(context.db));
  }

  poke(id: string): void {
    this.seats.get(id)?.poke();
  }

  /** Finds what rings and messages have missed: lapsed leases, and turns that waited for a seat. */
  async look(): Promise<void> {
    for (const seat of this.seats.values()) if (seat.busy) seat.poke();
    await this.fillSeats();
  }

  private async fillSeats(): Promise<void> {
    const { db, repositories } = this.context;
    const queues = repositories.map(({ queue }) => queue);
    const open = await listClaimableAgents(db, queues, this.lease.owner, this.settings.maxProcesses * 2);
    for (const key of open) await this.attend(key);
  }

  private get hasRoom(): boolean {
    const busy = [...this.seats.values()].filter((seat) => seat.busy).length;
    return !this.lease.signal.aborted && busy < this.settings.maxProcesses;
  }

  /** Runs an agent's open turn here, unless it has another owner or every seat is busy. */
  async attend(key: AgentKey): Promise<void> {
    const id = agentId(key.queue, key.n);
    const claimed = this.seats.has(id) || (this.hasRoom && (await this.claim(key)));
    if (!claimed) return;
    const seat = this.seats.get(id) ?? this.addSeat(key);
    if (!seat) return;
    this.seats.delete(id);
    this.seats.set(id, seat);
    seat.poke();
  }

  private claim({ queue, n }: AgentKey): Promise<boolean> {
    // Looking up the repository throws if this replica's config lacks the queue.
    const repository = this.context.repository(queue);
    return claimAgent(repository.db, { queue, n }, this.lease.owner);
  }

  private addSeat(key: AgentKey): Seat | undefined {
    if (!this.hasRoom) return undefined;
    const [idleId, idle] = [...this.seats].find(([, seat]) => !seat.busy) ?? [];
    if (idleId && this.seats.size >= this.settings.maxProcesses) {
      this.seats.delete(idleId);
      void idle?.close();
    }
    const { context, lease, tools } = this;
    const onIdle = (): void => {
      if (lease.signal.aborted || this.seats.size < this.settings.maxProcesses) return;
      this.fillSeats().catch((error: unknown) =>
        context.log.debug({ fault: messageOf(error) }, 'a look failed'),
      );
    };
    return new Seat(context, key, { lease, tools, onIdle });
  }

  private async emptySeats(): Promise<void> {
    await Promise.all([...this.seats.values()].map((seat) => seat.close()));
  }

  /** Turns that were under way stay open, and their next owner delivers them again. */
  async close(): Promise<void> {
    this.lease.abort();
    await this.emptySeats();
    await this.tools.close();
    await this.lease.release();
  }
}
