import { messageOf } from '@landq/faults';
import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { ForgeFault } from '../fault';
import { RateLimit } from './rate-limit';

const PagingOctokit = Octokit.plugin(paginateRest);
export type Client = InstanceType<typeof PagingOctokit>;

export interface Credentials {
  /** Returns the value of the Authorization header. */
  header(): Promise<string>;
  /** This is called when the forge does not accept the header. */
  refused?(): void;
}

/** What Octokit throws. */
export interface CallError {
  response?: { status: number; headers: Record<string, string | undefined>; data?: { message?: string } };
}

/** Makes a fault from the forge's message alone, because Octokit's error contains the whole request. */
function faultOf(error: unknown, call: string, rateLimit: RateLimit): ForgeFault {
  const { response } = error as CallError;
  if (!response) return new ForgeFault(`the forge cannot be reached: ${messageOf(error)}`);
  const { status, headers, data } = response;
  const message = String(data?.message ?? '')
    .replace(/\s+/g, ' ')
    .slice(0, 300);
  const limited = rateLimit.pauseIfLimited(status, headers, message);
  if (limited) return limited;
  const refusal = status >= 400 && status < 500 && status !== 401 && status !== 408 ? status : undefined;
  return new ForgeFault(`the forge answered ${status} to ${call}${message && `: ${message}`}`, refusal);
}

/** GitHub's GraphQL API reports a rate limit as an error inside a reply of 200. */
function limitInGraphql(
  { headers, data }: { headers: object; data: unknown },
  rateLimit: RateLimit,
): ForgeFault | undefined {
  const { errors } = (data ?? {}) as { errors?: { type?: string; message?: string }[] };
  const limit = errors?.find(({ type = '', message = '' }) => /rate.limit/i.test(`${type} ${message}`));
  return limit && rateLimit.pauseIfLimited(429, { ...headers }, limit.message ?? '');
}

/** Creates a client that never retries a call. The caller's work is stored, and is retried as a whole. */
export function createClient(
  baseUrl: string,
  credentials: Credentials | undefined,
  timeoutMs: number,
  rateLimit = new RateLimit(),
): Client {
  const ignore = (): void => undefined;
  const client = new PagingOctokit({
    baseUrl,
    userAgent: 'landq',
    log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
  });
  client.hook.wrap('request', async (request, options) => {
    rateLimit.throwIfPaused();
    if (credentials) options.headers.authorization = await credentials.header();
    options.request = { ...options.request, signal: AbortSignal.timeout(timeoutMs) };
    try {
      const response = await request(options);
      const limited = limitInGraphql(response, rateLimit);
      if (limited) throw limited;
      rateLimit.noteSuccess(response.headers);
      return response;
    } catch (error) {
      if (error instanceof ForgeFault) throw error;
      const status = (error as CallError).response?.status;
      if (status === 304) {
        rateLimit.noteSuccess((error as CallError).response?.headers ?? {});
        throw error;
      }
      if (status === 401) credentials?.refused?.();
      const { method, url } = client.request.endpoint.parse(options);
      throw faultOf(error, `${method} ${url.replace(baseUrl, '').split('?')[0]}`, rateLimit);
    }
  });
  return client;
}
