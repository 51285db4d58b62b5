import { randomUUID } from 'node:crypto';
import { readEvents } from '@landq/agents';
import { AGENT_LIMITS, type AgentEvent, UserError } from '@landq/contracts';
import type { Database, Sql } from '@landq/database';
import { lastAgentEvents } from '@landq/storage';

/** This is small enough that a page of the largest queue snapshots stays under the limit of unread frames. */
const EVENTS_PER_PAGE = 25;

interface Subscription {
  types: string[];
  /** For each of its queues, the number of the latest event at the time when the subscription began. */
  since: Map<string, number>;
}

export interface Subscriber {
  /** Sends an event, and returns false if the subscriber can take no more. */
  push(subscriptionId: string, event: AgentEvent): boolean;
  /** This is called if events were deleted before they could be sent. */
  onGap(): void;
}

const wants = ({ types, since }: Subscription, { type, workspaceId, id }: AgentEvent): boolean =>
  Number(id) > (since.get(workspaceId) ?? Infinity) &&
  types.some((wanted) => (wanted.endsWith('*') ? type.startsWith(wanted.slice(0, -1)) : type === wanted));

/**
 * One socket's subscriptions, and its position in each queue's event log. The caller must not overlap its
 * calls.
 */
export class Subscriptions {
  private readonly byId = new Map<string, Subscription>();
  private readonly cursors = new Map<string, number>();

  constructor(
    private readonly db: Database,
    private readonly subscriber: Subscriber,
  ) {}

  get queues(): string[] {
    return [...this.cursors.keys()];
  }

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

  /** Pushes every event that has been logged and not yet sent. */
  async catchUp(): Promise<void> {
    await this.pushUpTo(await this.heads(this.db));
  }

  /**
   * Reads stored state, and pushes exactly the events that led to that state before it returns. The client
   * then gets the response after every event that it reflects, and before every event that it does not.
   */
  async readInEventOrder<T>(read: (sql: Sql) => Promise<T>): Promise<T> {
    const [result, heads] = await this.db.consistently(
      async (sql) => [await read(sql), await this.heads(sql)] as const,
    );
    await this.pushUpTo(heads);
    return result;
  }

  private heads = (sql: Sql): Promise<Map<string, number>> => lastAgentEvents(sql, [...this.cursors.keys()]);

  private async pushUpTo(heads: Map<string, number>): Promise<void> {
    for (const [queue, head] of heads) {
      let cursor = this.cursors.get(queue) ?? head;
      while (cursor < head) {
        const upTo = Math.min(head, cursor + EVENTS_PER_PAGE);
        const events = await readEvents(this.db, queue, cursor, upTo);
        if (events.length < upTo - cursor) return this.subscriber.onGap();
        cursor = upTo;
        this.cursors.set(queue, cursor);
        if (!events.every((event) => this.push(event))) return;
      }
    }
  }

  private push(event: AgentEvent): boolean {
    return [...this.byId].every(([id, wanted]) => !wants(wanted, event) || this.subscriber.push(id, event));
  }
}
