import type { RpcClient } from '@landq/client';
import type { AgentEvent, RpcMethod, RpcParams } from '@landq/contracts';
import { coalesced } from '../data/coalesced';
import { createStore } from '../data/store';
import { pageBack, readSnapshot, type Snapshot } from './snapshot';

interface FeedState {
  data: Snapshot | undefined;
  error: Error | null;
  /** Replies whose rows have not been read yet, by the IDs that those will have. */
  replies: Record<string, string>;
}

/** One agent, kept up to date. Events only say when to read again, so no order of them can mislead it. */
export class Feed {
  readonly state = createStore<FeedState>({ data: undefined, error: null, replies: {} });
  private wantsEarlier = false;
  /** The start of a reply that was under way when the feed connected is known only once it is stored. */
  private sawTurnBegin = false;

  constructor(
    private rpc: RpcClient,
    private readonly queue: string,
    readonly agentId: string,
  ) {}

  /** Answers the function that disconnects. */
  connect(rpc: RpcClient): () => void {
    this.rpc = rpc;
    this.sawTurnBegin = false;
    this.patch({ replies: {} });
    const subscribed = rpc.subscribe(
      { eventTypes: ['agent:*', 'chat:*'], workspaceId: this.queue },
      (event) => this.hear(event),
    );
    subscribed.then(this.refresh, (error: Error) => this.patch({ error }));
    return () => void subscribed.then((unsubscribe) => unsubscribe()).catch(() => undefined);
  }

  /** Resolves once the call's effect is on show. */
  async call<Method extends RpcMethod>(
    method: Method,
    params: Omit<RpcParams<Method>, 'agentId'>,
  ): Promise<void> {
    await this.rpc.call(method, { ...params, agentId: this.agentId } as RpcParams<Method>);
    await this.refresh();
  }

  readEarlier(): Promise<void> {
    this.wantsEarlier = true;
    return this.refresh();
  }

  private patch(change: Partial<FeedState>): void {
    this.state.set({ ...this.state.get(), ...change });
  }

  private hear({ type, data }: AgentEvent): void {
    if (data.agentId !== this.agentId) return;
    if (type === 'agent:message' || type === 'agent:stream:end' || type === 'agent:queue:processing') {
      this.sawTurnBegin = true;
    }
    if (type !== 'chat:stream:delta') return void this.refresh();
    const { replies } = this.state.get();
    const before = replies[data.messageId] ?? (this.sawTurnBegin ? '' : '… ');
    this.patch({ replies: { ...replies, [data.messageId]: before + data.content } });
  }

  private async read(): Promise<void> {
    const known = this.state.get().data;
    const from = this.wantsEarlier && known?.earlier ? await pageBack(this.rpc, this.agentId, known) : known;
    this.wantsEarlier = false;
    const data = await readSnapshot(this.rpc, this.agentId, from);
    const unstored = Object.entries(this.state.get().replies).filter(
      ([id]) => !data.rows.some((row) => row.id === id),
    );
    this.patch({ data, error: null, replies: Object.fromEntries(unstored) });
  }

  private readonly refresh = coalesced(() => this.read().catch((error: Error) => this.patch({ error })));
}
