import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { POD_API } from '@landq/executor';
import { messageOf } from '@landq/faults';

const RETRY_MS = 1_000;
/** The gateway, or a proxy before it, answers with these while it cannot serve. */
const UNAVAILABLE = [502, 503, 504];

/** An answer that asking again would not change. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Sets are sent as lists. */
const asJson = (value: unknown): Blob =>
  new Blob([JSON.stringify(value, (_, inner: unknown) => (inner instanceof Set ? [...inner] : inner))], {
    type: 'application/json',
  });

async function errorIn(response: Response): Promise<string> {
  const answer = (await response.json().catch(() => undefined)) as
    { error?: { message?: string } } | undefined;
  return answer?.error?.message ?? `HTTP ${response.status}`;
}

/** A pod's calls to the gateway. Each is repeated until it is answered, or the pod is stopped. */
export class Gateway {
  /** Why the calls that are being repeated last failed. */
  readonly faults = new Map<string, string>();

  constructor(
    private readonly url: string,
    private readonly token: string,
    private readonly signal: AbortSignal,
  ) {}

  /** A `body` that is no Blob is sent as JSON. */
  call<Answer = void>(method: string, path: string, body?: unknown): Promise<Answer> {
    const sent = body === undefined || body instanceof Blob ? body : asJson(body);
    return this.repeat(method, path, sent, async (response) => JSON.parse((await response.text()) || 'null'));
  }

  download(path: string, file: string): Promise<void> {
    return this.repeat('GET', path, undefined, ({ body }) =>
      pipeline(body as AsyncIterable<Uint8Array>, createWriteStream(file)),
    );
  }

  private async repeat<T>(
    method: string,
    path: string,
    body: Blob | undefined,
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    const { signal, faults } = this;
    const request = { method, body, signal, headers: { authorization: `Bearer ${this.token}` } };
    try {
      for (; ; await delay(RETRY_MS, undefined, { signal })) {
        try {
          const response = await fetch(`${this.url}${POD_API}${path}`, request);
          if (response.ok) return await read(response);
          const message = await errorIn(response);
          throw UNAVAILABLE.includes(response.status)
            ? new Error(message)
            : new Refusal(response.status, message);
        } catch (error) {
          // The pod's own disk has failed if the error names a system call.
          if (error instanceof Refusal || (error as NodeJS.ErrnoException).syscall) throw error;
          faults.set(path, messageOf(error));
        }
      }
    } finally {
      faults.delete(path);
    }
  }
}
