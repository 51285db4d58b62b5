import { ApiError, type RpcClient } from '@landq/client';
import type { ActivityItem, AgentEvent, RpcMethod, RpcParams } from '@landq/contracts';
import { coalesced } from '../data/coalesced';
import { createStore } from '../data/store';
import { NO_SECTIONS, type Sections, withPiece } from './sections';
import { readEarlierPage, readSnapshot, type Snapshot } from './snapshot';

export interface OpenReply {
  content: Sections;
  activity: ActivityItem[];
}

interface LiveAgentState {
  data: Snapshot | undefined;
  error: Error | null;
  /** Each reply that is still streaming, by the ID that its transcript row will have. */
  replies: Record<string, OpenReply>;
}

/** Keeps one agent's state up to date. Events only trigger a new read, so their order does not matter. */
export class LiveAgent {
  readonly state = createStore<LiveAgentState>({ data: undefined, error: null, replies: {} });
  private wantsEarlier = false;

  constructor(
    private rpc: RpcClient,
    private readonly queue: string,
    readonly agentId: string,
  ) {}

  /** Subscribes to the agent's events, and returns a function that unsubscribes. */
  connect(rpc: RpcClient): () => void {
    this.rpc = rpc;
    const subscribed = rpc.subscribe(
      { eventTypes: ['agent:*', 'chat:*', 'turn:*'], workspaceId: this.queue },
      (event) => this.onEvent(event),
    );
    subscribed.then(() => this.readOpenReply()).then(this.refresh, (error: Error) => this.patch({ error }));
    return () => void subscribed.then((unsubscribe) => unsubscribe()).catch(() => undefined);
  }

  /** Calls a method for this agent, and resolves once the page shows the result. */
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

  private patch(change: Partial<LiveAgentState>): void {
    this.state.set({ ...this.state.get(), ...change });
  }

  private onEvent({ type, data }: AgentEvent): void {
    if (data.agentId !== this.agentId) return;
    if (type !== 'chat:stream:delta' && type !== 'chat:activity') return void this.refresh();
    const { replies } = this.state.get();
    const { content, activity } = replies[data.messageId] ?? { content: NO_SECTIONS, activity: [] };
    const reply =
      type === 'chat:stream:delta'
        ? { content: withPiece(content, data.content), activity }
        : {
            content,
            activity: [...new Map([...activity, data.item].map((item) => [item.id, item])).values()],
          };
    this.patch({ replies: { ...replies, [data.messageId]: reply } });
  }

  /** The answer holds every piece that came before it and none that comes after, so it replaces what is known. */
  private async readOpenReply(): Promise<void> {
    const { reply } = await this.rpc.call('agent.getReply', { agentId: this.agentId });
    if (!reply) return this.patch({ replies: {} });
    const { messageId, content, activity } = reply;
    this.patch({ replies: { [messageId]: { content: withPiece(NO_SECTIONS, content), activity } } });
  }

  private async read(): Promise<void> {
    const known = this.state.get().data;
    const from =
      this.wantsEarlier && known?.earlier ? await readEarlierPage(this.rpc, this.agentId, known) : known;
    this.wantsEarlier = false;
    const data = await readSnapshot(this.rpc, this.agentId, from);
    const streamingReplies = Object.entries(this.state.get().replies).filter(
      ([id]) => !data.rows.some((row) => row.id === id),
    );
    this.patch({ data, error: null, replies: Object.fromEntries(streamingReplies) });
  }

  private readonly refresh = coalesced(() =>
    this.read().catch((error: Error) =>
      this.patch({
        error,
        ...(error instanceof ApiError && error.code === 'not-found' && { data: undefined }),
      }),
    ),
  );
}
