import { randomUUID } from 'node:crypto';
import { readEvents } from '@landq/agents';
import { AGENT_LIMITS, type AgentEvent, UserError } from '@landq/contracts';
import type { Database, Sql } from '@landq/database';
import { lastAgentEvents } from '@landq/storage';

/** Small enough that a page of the largest snapshots stays under the backlog's limit. */
const AT_A_TIME = 25;

interface Subscription {
  types: string[];
  /** For each of its queues, where the log stood when it began. */
  since: Map<string, number>;
}

export interface Subscriber {
  /** Answers false once it takes no more. */
  push(subscriptionId: string, event: AgentEvent): boolean;
  /** Events that it was owed have been cleaned up. */
  onGap(): void;
}

const wants = ({ types, since }: Subscription, { type, workspaceId, id }: AgentEvent): boolean =>
  Number(id) > (since.get(workspaceId) ?? Infinity) &&
  types.some((wanted) => (wanted.endsWith('*') ? type.startsWith(wanted.slice(0, -1)) : type === wanted));

/** One socket's place in the queues' event logs. Its caller runs one of its methods at a time. */
export class Subscriptions {
  private readonly byId = new Map<string, Subscription>();
  private readonly cursors = new Map<string, number>();

  constructor(
    private readonly db: Database,
    private readonly subscriber: Subscriber,
  ) {}

  follows = (queue: string): boolean => this.cursors.has(queue);

  async add(types: string[], queues: string[]): Promise<string> {
    if (this.byId.size >= AGENT_LIMITS.subscriptions) {
      throw new UserError(
        'invalid-params',
        `A socket has a limit of ${AGENT_LIMITS.subscriptions} subscriptions.`,
      );
    }
    const id = randomUUID();
    const since = await lastAgentEvents(this.db, queues);
    this.byId.set(id, { types, since });
    for (const [queue, head] of since) if (!this.follows(queue)) this.cursors.set(queue, head);
    return id;
  }

  remove(id: string): boolean {
    const removed = this.byId.delete(id);
    for (const queue of this.cursors.keys()) {
      if (![...this.byId.values()].some(({ since }) => since.has(queue))) this.cursors.delete(queue);
    }
    return removed;
  }

  /** Pushes all that the logs hold now. */
  async catchUp(): Promise<void> {
    await this.pushUpTo(await this.heads(this.db));
  }

  /**
   * Reads stored state, and pushes exactly the events that led to it. The answer then has its true place among
   * the events, and no snapshot that follows it is older.
   */
  async inStep<T>(read: (sql: Sql) => Promise<T>): Promise<T> {
    const [result, heads] = await this.db.consistently(
      async (sql) => [await read(sql), await this.heads(sql)] as const,
    );
    await this.pushUpTo(heads);
    return result;
  }

  private heads = (sql: Sql): Promise<Map<string, number>> => lastAgentEvents(sql, [...this.cursors.keys()]);

  private async pushUpTo(heads: Map<string, number>): Promise<void> {
    for (const [queue, head] of heads) {
      for (let cursor = this.cursors.get(queue) ?? head; cursor < head;) {
        const upTo = Math.min(head, cursor + AT_A_TIME);
        const events = await readEvents(this.db, queue, cursor, upTo);
        if (events.length < upTo - cursor) return this.subscriber.onGap();
        this.cursors.set(queue, (cursor = upTo));
        if (!events.every((event) => this.push(event))) return;
      }
    }
  }

  private push(event: AgentEvent): boolean {
    return [...this.byId].every(([id, wanted]) => !wants(wanted, event) || this.subscriber.push(id, event));
  }
}
