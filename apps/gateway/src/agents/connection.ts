import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Caller, Role } from '@landq/access';
import { agentKeyOf, releaseEdits, withAgentLock } from '@landq/agents';
import { AGENT_CHANNELS, AGENT_LIMITS, parseAgentId, type RpcMethod, UserError } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import type { Context } from '@landq/worker';
import pLimit from 'p-limit';
import type { WebSocket } from 'ws';
import { rpcFailureOf, methodNamed, paramsOf, readFrame } from './json-rpc';
import { METHODS } from './methods';
import { Subscriptions } from './subscriptions';

const CLOSE = { goingAway: 1001, refused: 1008 };
/** A notification is lost if Redis is down, so each connection also polls for new events. */
const POLL_MS = 1_000;
const HEARTBEAT_MS = 3_000;
const SILENCE_MS = 60_000;
const CLOSE_GRACE_MS = 1_000;
/** With this many calls pending, the socket is not read, which slows the sender down. */
const MAX_PENDING_CALLS = 16;

/** One client's socket. Its calls and its event pushes run one at a time, so that both keep their order. */
export class Connection {
  private readonly oneAtATime = pLimit(1);
  private readonly subscriptions: Subscriptions;
  private readonly editor = { id: randomUUID(), agents: new Set<string>() };
  private lastPongAt = Date.now();
  private pendingCalls = 0;
  private catchUpScheduled = false;

  constructor(
    private readonly socket: WebSocket,
    private readonly context: Context,
    private readonly authorise: (role: Role, queues: string[]) => Promise<Caller>,
  ) {
    this.subscriptions = new Subscriptions(context.db, {
      push: (subscriptionId, event) =>
        this.send({ method: 'events.event', params: { subscriptionId, event } }),
      onGap: () => socket.close(CLOSE.refused, 'events were missed; connect again and read the state'),
    });
    const unlisten = context.bus.listen(
      AGENT_CHANNELS.events,
      (queue) => this.subscriptions.follows(queue) && this.scheduleCatchUp(),
    );
    const timers = [
      setInterval(() => this.scheduleCatchUp(), POLL_MS),
      setInterval(() => this.heartbeat(), HEARTBEAT_MS),
    ];
    socket.on('pong', () => (this.lastPongAt = Date.now()));
    socket.on('message', (data) => void this.receive(data.toString()));
    socket.on('close', () => {
      unlisten();
      timers.forEach(clearInterval);
      void this.oneAtATime(() => this.releaseEdits());
    });
  }

  /** Finishes the pending calls, and then closes the socket. */
  async leave(): Promise<void> {
    const closed = new Promise((resolve) => this.socket.once('close', resolve));
    void this.oneAtATime(() => this.socket.close(CLOSE.goingAway, 'landq is stopping'));
    await Promise.race([closed, delay(CLOSE_GRACE_MS, undefined, { ref: false })]);
    this.socket.terminate();
  }

  private async releaseEdits(): Promise<void> {
    const { context, editor } = this;
    for (const id of editor.agents) {
      await withAgentLock(context, agentKeyOf(id), (locked) => releaseEdits(locked, editor.id)).catch(
        (error: unknown) => context.log.debug({ agent: id, fault: messageOf(error) }, 'an edit stays held'),
      );
    }
  }

  private send(frame: object): boolean {
    const { socket } = this;
    if (socket.bufferedAmount > AGENT_LIMITS.backlogBytes) {
      socket.close(CLOSE.refused, 'the backlog of unread frames is over the limit of 32 MiB');
    }
    if (socket.readyState !== socket.OPEN) return false;
    socket.send(JSON.stringify({ jsonrpc: '2.0', ...frame }));
    return true;
  }

  private scheduleCatchUp(): void {
    if (this.catchUpScheduled || this.socket.readyState !== this.socket.OPEN) return;
    this.catchUpScheduled = true;
    this.oneAtATime(() => {
      this.catchUpScheduled = false;
      return this.subscriptions.catchUp();
    }).catch((error: unknown) =>
      this.context.log.debug({ fault: messageOf(error) }, 'events are out of reach'),
    );
  }

  /** Keeps proxies from dropping a quiet socket, and ends one whose token has been revoked. */
  private heartbeat(): void {
    // A browser that has lost its network never closes the socket, and would hold its edits for ever.
    if (this.editor.agents.size > 0 && Date.now() - this.lastPongAt > SILENCE_MS) this.socket.terminate();
    this.socket.ping();
    this.authorise('read', this.subscriptions.queues).catch((error: unknown) => {
      if (error instanceof UserError) this.socket.close(CLOSE.refused, 'the token is no longer valid');
    });
  }

  private async receive(text: string): Promise<void> {
    if (++this.pendingCalls >= MAX_PENDING_CALLS) this.socket.pause();
    await this.oneAtATime(() => this.handleFrame(text));
    if (--this.pendingCalls < MAX_PENDING_CALLS) this.socket.resume();
  }

  private async handleFrame(text: string): Promise<void> {
    const frame = readFrame(text);
    if ('error' in frame) return void this.send(frame);
    const { id, method, params } = frame;
    let outcome: object;
    try {
      outcome = { result: await this.run(methodNamed(method), params) };
    } catch (thrown) {
      const error = rpcFailureOf(thrown);
      if (error.data?.code === 'internal') this.context.log.error({ err: thrown, method }, 'a call failed');
      outcome = { error };
    }
    if (id !== undefined) this.send({ id, ...outcome });
  }

  private async run<Name extends RpcMethod>(name: Name, params: unknown): Promise<unknown> {
    const method = METHODS[name];
    const { workspaceId, agentId } = (params ?? {}) as Record<string, unknown>;
    const queues = [workspaceId, typeof agentId === 'string' && parseAgentId(agentId)?.queue].filter(
      (queue) => typeof queue === 'string',
    );
    const caller = await this.authorise(method.role, queues);
    return method.run(paramsOf(name, params), {
      ...this.context,
      caller,
      editor: this.editor,
      actor: { type: 'user', id: caller.name },
      subscriptions: this.subscriptions,
    });
  }
}
