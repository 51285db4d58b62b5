import type {
  ActionView,
  ArtifactView,
  BuildReport,
  BuildView,
  DeadLetterView,
  FreezeView,
  JobView,
  LogView,
  MessageView,
  NewFreeze,
  NewQuarantine,
  Page,
  QueueEvent,
  QueueView,
  Reload,
  ReloadView,
  ReplayView,
  RequestView,
  SlotView,
  StatsPeriod,
  StatsView,
  StatsWindow,
  Submission,
  TestView,
  TryView,
  ValidationView,
  VerdictView,
} from '@landq/contracts';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { ApiError, call, type CallOptions, type Connection, type Query, send } from './http';

const RECONNECT_MS = 500;

export interface FollowOptions {
  signal?: AbortSignal;
  /** This is called with the error when the stream breaks, and with no argument when it connects. */
  onConnection?: (fault?: Error) => void;
}

export async function listQueues(connection: Connection): Promise<QueueView[]> {
  return (await call<Page<QueueView>>(connection, '/v1/queues')).items;
}

export const reloadConfig = (connection: Connection, body: Reload): Promise<ReloadView> =>
  call(connection, '/v1/config/reload', { method: 'POST', body });

/** Reads every page of a list, and returns all the items. */
export async function allOf<Item>(read: (query: Query) => Promise<Page<Item>>): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | null = null;
  do {
    const page: Page<Item> = await read({ limit: 500, cursor });
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}

/** Accepts a request's number, such as 12, or its full ID, such as `main/12`. */
const numberOf = (request: number | string): string => String(request).replace(/^.*\//, '');

/** The HTTP API of one queue. It needs only `fetch`, so it also runs in a browser. */
export class QueueClient {
  private readonly path: string;

  constructor(
    readonly connection: Connection,
    readonly queue: string,
  ) {
    this.path = `/v1/queues/${encodeURIComponent(queue)}`;
  }

  call<Result>(path: string, options?: CallOptions): Promise<Result> {
    return call(this.connection, `${this.path}${path}`, options);
  }

  private post<Result>(path: string, body?: unknown): Promise<Result> {
    return this.call(path, { method: 'POST', body });
  }

  read = (): Promise<QueueView> => this.call('');
  pause = (reason?: string): Promise<QueueView> => this.post('/pause', { reason });
  resume = (reason?: string, owner?: string): Promise<QueueView> => this.post('/resume', { reason, owner });
  stats = (window?: StatsPeriod | StatsWindow): Promise<StatsView> =>
    this.call('/stats', { query: typeof window === 'string' ? { period: window } : { ...window } });
  replay = (window: StatsWindow & { budget?: number }): Promise<ReplayView> =>
    this.call('/stats/replay', { query: { ...window } });
  activity = (query?: Query): Promise<Page<ActionView>> => this.call('/activity', { query });

  freezes = (): Promise<Page<FreezeView>> => this.call('/freezes');
  freeze = (freeze: NewFreeze): Promise<FreezeView> => this.post('/freezes', freeze);
  unfreeze = (id: number, reason?: string): Promise<FreezeView> =>
    this.call(`/freezes/${id}`, { method: 'DELETE', query: { reason } });

  submit = (submission: Submission): Promise<RequestView> => this.post('/requests', submission);
  request = (id: number | string): Promise<RequestView> => this.call(`/requests/${numberOf(id)}`);
  requests = (query?: Query): Promise<Page<RequestView>> => this.call('/requests', { query });
  cancel = (id: number | string, reason?: string): Promise<RequestView> =>
    this.post(`/requests/${numberOf(id)}/cancel`, { reason });
  dismiss = (id: number | string, reason?: string): Promise<RequestView> =>
    this.post(`/requests/${numberOf(id)}/dismiss`, { reason });
  bump = (id: number | string, priority: number, reason?: string): Promise<RequestView> =>
    this.call(`/requests/${numberOf(id)}`, { method: 'PATCH', body: { priority, reason } });
  revert = (id: number | string, more: { priority?: number; reason?: string } = {}): Promise<RequestView> =>
    this.post(`/requests/${numberOf(id)}/revert`, more);
  submitTry = (changes: string[]): Promise<TryView> => this.post('/tries', { changes });
  try = (n: number): Promise<TryView> => this.call(`/tries/${n}`);
  retry = (id: number | string, reason?: string): Promise<RequestView> =>
    this.post(`/requests/${numberOf(id)}/retry`, { reason });

  build = (id: number): Promise<BuildView> => this.call(`/builds/${id}`);
  builds = (query?: Query): Promise<Page<BuildView>> => this.call('/builds', { query });
  buildsFor = (id: number | string): Promise<BuildView[]> =>
    allOf((query) => this.builds({ ...query, request: numberOf(id) }));
  log = (build: number, offset = 0): Promise<LogView> => this.logOf(`/builds/${build}`, offset);
  report = (build: number, report: BuildReport): Promise<BuildView> =>
    this.post(`/builds/${build}/result`, report);

  verdicts = (query?: Query): Promise<Page<VerdictView>> => this.call('/verdicts', { query });
  validation = (id: number): Promise<ValidationView> => this.call(`/validations/${id}`);

  slots = async (): Promise<SlotView[]> => (await this.call<Page<SlotView>>('/slots')).items;
  job = (id: number): Promise<JobView> => this.call(`/jobs/${id}`);
  /** `owner` is a path such as `/jobs/7` or `/validations/2`. */
  logOf = (owner: string, offset = 0): Promise<LogView> => this.call(`${owner}/log`, { query: { offset } });
  artifacts = async (job: number): Promise<ArtifactView[]> =>
    (await this.call<Page<ArtifactView>>(`/jobs/${job}/artifacts`)).items;
  artifact = (job: number, path: string, signal?: AbortSignal): Promise<Response> => {
    const encoded = path.split('/').map(encodeURIComponent).join('/');
    return send(this.connection, `${this.path}/jobs/${job}/artifacts/${encoded}`, { signal });
  };

  tests = (query?: Query): Promise<Page<TestView>> => this.call('/tests', { query });
  quarantine = (quarantine: NewQuarantine): Promise<TestView> => this.post('/quarantines', quarantine);
  liftQuarantine = (test: string, reason?: string): Promise<TestView> =>
    this.call('/quarantines', { method: 'DELETE', query: { test, reason } });

  messages = (query?: Query): Promise<Page<MessageView>> => this.call('/messages', { query });
  deadLetters = (query?: Query): Promise<Page<DeadLetterView>> => this.call('/dead-letters', { query });
  deadLetter = (id: number): Promise<DeadLetterView> => this.call(`/dead-letters/${id}`);
  redrive = (id: number, reason?: string): Promise<DeadLetterView> =>
    this.post(`/dead-letters/${id}/redrive`, { reason });
  dismissDeadLetter = (id: number, reason?: string): Promise<DeadLetterView> =>
    this.post(`/dead-letters/${id}/dismiss`, { reason });

  /** Yields each event after the ID `after` (by default, from now) once. It reconnects if landq restarts. */
  async *events(after?: number, { signal, onConnection }: FollowOptions = {}): AsyncGenerator<QueueEvent> {
    let lastId = after;
    while (!signal?.aborted) {
      let reader: ReadableStreamDefaultReader<{ data: string }> | undefined;
      try {
        lastId ??= (await this.read()).lastEventId;
        const { body } = await send(this.connection, `${this.path}/events`, {
          query: { after: lastId },
          signal,
        });
        reader = body
          ?.pipeThrough(new TextDecoderStream())
          .pipeThrough(new EventSourceParserStream())
          .getReader();
        onConnection?.();
        for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
          const event = JSON.parse(next.value.data) as QueueEvent;
          lastId = event.id;
          yield event;
        }
      } catch (error) {
        if (signal?.aborted) return;
        if (error instanceof ApiError && error.isCallersFault) throw error;
        onConnection?.(error as Error);
      } finally {
        await reader?.cancel().catch(() => undefined);
      }
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }
}
