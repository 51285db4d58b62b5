import type { AgentEvent, RpcMethod, RpcParams, RpcResults } from '@landq/contracts';
import { ApiError, type Connection } from './http';

/** What a browser's WebSocket and that of the `ws` package have in common. */
export interface Socket {
  send(text: string): void;
  close(): void;
  addEventListener(type: 'open' | 'error', listener: () => void): void;
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void;
  addEventListener(type: 'close', listener: (event: { code: number; reason: string }) => void): void;
}

interface Frame {
  id?: number;
  result?: unknown;
  error?: { code: number; message: string; data?: { code?: string } };
  params?: { subscriptionId: string; event: AgentEvent };
}

const SERVER_ERROR_CODES = ['internal', 'unavailable'];

const socketAddress = (url: string): string => `${url.replace(/^http/, 'ws').replace(/\/+$/, '')}/ws`;

/** A subprotocol may hold no parenthesis, and `encodeURIComponent` leaves those. */
const socketProtocols = (token: string): string[] => [
  'landq',
  `bearer.${encodeURIComponent(token).replaceAll('(', '%28').replaceAll(')', '%29')}`,
];

/** `rpcCode` is the numeric JSON-RPC code, and `code` is the string in `error.data.code`. */
export class RpcError extends ApiError {
  constructor(
    readonly rpcCode: number,
    code: string,
    message: string,
  ) {
    super(SERVER_ERROR_CODES.includes(code) ? 500 : 400, code, message);
  }
}

/** One connection to the agent protocol. Once it has closed, open another, subscribe, and read the state again. */
export class RpcClient {
  /** Resolves with the cause when the connection has ended, however it ends. */
  readonly closed: Promise<ApiError>;
  private ended?: ApiError;
  private lastId = 0;
  private readonly calls = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private readonly listeners = new Map<string, (event: AgentEvent) => void>();

  private constructor(
    private readonly socket: Socket,
    url: string,
  ) {
    socket.addEventListener('message', ({ data }) => this.receive(JSON.parse(String(data)) as Frame));
    // Errors are ignored here, because each is followed by a close event.
    socket.addEventListener('error', () => undefined);
    this.closed = new Promise((resolve) =>
      socket.addEventListener('close', ({ code, reason }) => {
        this.ended = new ApiError(0, 'unreachable', `The connection to ${url} closed (${reason || code}).`);
        for (const call of this.calls.values()) call.reject(this.ended);
        resolve(this.ended);
      }),
    );
  }

  /** Sends the token as a subprotocol, which is the only header that a browser lets a page set. */
  static connect(
    { url, token }: Connection,
    WebSocket: new (url: string, protocols: string[]) => Socket,
  ): Promise<RpcClient> {
    const client = new RpcClient(new WebSocket(socketAddress(url), socketProtocols(token)), url);
    return new Promise((resolve, reject) => {
      client.socket.addEventListener('open', () => resolve(client));
      void client.closed.then(reject);
    });
  }

  call<Method extends RpcMethod>(method: Method, params: RpcParams<Method>): Promise<RpcResults[Method]> {
    return new Promise((resolve, reject) => this.send(method, params, resolve, reject));
  }

  /** Returns a function that unsubscribes. */
  subscribe(
    params: RpcParams<'events.subscribe'>,
    listener: (event: AgentEvent) => void,
  ): Promise<() => Promise<void>> {
    return new Promise((resolve, reject) => {
      // The listener is added synchronously, because the first event may arrive in the same tick as the reply.
      const listen = ({ subscriptionId }: RpcResults['events.subscribe']): void => {
        this.listeners.set(subscriptionId, listener);
        resolve(async () => {
          this.listeners.delete(subscriptionId);
          if (!this.ended) await this.call('events.unsubscribe', { subscriptionId });
        });
      };
      this.send('events.subscribe', params, listen, reject);
    });
  }

  close(): void {
    this.socket.close();
  }

  private send<Method extends RpcMethod>(
    method: Method,
    params: RpcParams<Method>,
    resolve: (result: RpcResults[Method]) => void,
    reject: (error: Error) => void,
  ): void {
    if (this.ended) return reject(this.ended);
    const id = ++this.lastId;
    this.calls.set(id, { resolve, reject });
    this.socket.send(JSON.stringify({ jsonrpc: '2.0', id, method, params }));
  }

  private receive({ id = 0, result, error, params }: Frame): void {
    if (params) return this.listeners.get(params.subscriptionId)?.(params.event);
    const call = this.calls.get(id);
    this.calls.delete(id);
    if (error) call?.reject(new RpcError(error.code, error.data?.code ?? 'invalid', error.message));
    else call?.resolve(result);
  }
}
