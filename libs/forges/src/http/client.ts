import { messageOf } from '@landq/faults';
import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { ForgeFault } from '../fault';
import { Limits } from './limits';

const Paging = Octokit.plugin(paginateRest);
export type Client = InstanceType<typeof Paging>;

export interface Credentials {
  /** The value of the Authorization header. */
  header(): Promise<string>;
  /** Called when the forge does not accept it. */
  refused?(): void;
}

/** What Octokit throws. */
export interface CallError {
  response?: { status: number; headers: Record<string, string | undefined>; data?: { message?: string } };
}

/** Only the forge's own words are kept, since the error holds the whole request. */
function faultOf(error: unknown, call: string, limits: Limits): ForgeFault {
  const { response } = error as CallError;
  if (!response) return new ForgeFault(`the forge cannot be reached: ${messageOf(error)}`);
  const { status, headers, data } = response;
  const said = String(data?.message ?? '')
    .replace(/\s+/g, ' ')
    .slice(0, 300);
  const limited = limits.learnFrom(status, headers, said);
  if (limited) return limited;
  const refusal = status >= 400 && status < 500 && status !== 401 && status !== 408 ? status : undefined;
  return new ForgeFault(`the forge answered ${status} to ${call}${said && `: ${said}`}`, refusal);
}

/** A client that never retries by itself: the caller's work is stored, and is tried again as a whole. */
export function createClient(baseUrl: string, credentials: Credentials, timeoutMs: number): Client {
  const quiet = (): void => undefined;
  const client = new Paging({
    baseUrl,
    userAgent: 'landq',
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
  });
  const limits = new Limits();

  client.hook.wrap('request', async (request, options) => {
    limits.refuseWhilePaused();
    options.headers.authorization = await credentials.header();
    options.request = { ...options.request, signal: AbortSignal.timeout(timeoutMs) };
    try {
      const response = await request(options);
      limits.noteSuccess();
      return response;
    } catch (error) {
      const status = (error as CallError).response?.status;
      if (status === 304) throw error;
      if (status === 401) credentials.refused?.();
      const { method, url } = client.request.endpoint.parse(options);
      throw faultOf(error, `${method} ${url.replace(baseUrl, '').split('?')[0]}`, limits);
    }
  });
  return client;
}
