export interface Connection {
  url: string;
  token: string;
  /** Default: the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/** An error from the API. `status` is the HTTP status, or 0 if landq could not be reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  /** The call itself was wrong, so repeating it will not help. */
  get isCallersFault(): boolean {
    return this.status >= 400 && this.status < 500;
  }
}

export type Query = Record<string, string | number | undefined | null>;

export interface CallOptions {
  method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  query?: Query;
  body?: unknown;
  signal?: AbortSignal;
}

export async function send(
  { url, token, fetch = globalThis.fetch }: Connection,
  path: string,
  { method = 'GET', query = {}, body, signal }: CallOptions = {},
): Promise<Response> {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  const search = new URLSearchParams(
    given.map(([name, value]): [string, string] => [name, String(value)]),
  ).toString();
  const response = await fetch(`${url.replace(/\/+$/, '')}${path}${search && `?${search}`}`, {
    method,
    signal,
    headers: {
      authorization: `Bearer ${token}`,
      ...(body === undefined ? {} : { 'content-type': 'application/json' }),
    },
    body: body === undefined ? undefined : JSON.stringify(body),
  }).catch((error: Error) => {
    const cause = error.cause as { code?: string; message?: string } | undefined;
    throw new ApiError(
      0,
      'unreachable',
      `landq does not answer at ${url} (${cause?.code ?? cause?.message ?? error.message}).`,
    );
  });
  if (response.ok) return response;

  const reply = (await response.json().catch(() => ({}))) as { error?: { code?: string; message?: string } };
  const message = reply.error?.message ?? `${url} answered ${response.status}, and not as landq does.`;
  throw new ApiError(response.status, reply.error?.code ?? 'unexpected', message);
}

export async function call<Result>(
  connection: Connection,
  path: string,
  options?: CallOptions,
): Promise<Result> {
  const response = await send(connection, path, options);
  return (await response.json().catch(() => {
    throw new ApiError(0, 'unreachable', `${connection.url} gave no whole JSON answer.`);
  })) as Result;
}
