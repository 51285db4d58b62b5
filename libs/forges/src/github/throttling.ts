import { setTimeout as delay } from 'node:timers/promises';
import type { ForgeConfig } from '@landq/config';
import { LRUCache } from 'lru-cache';
import { ForgeFault } from '../fault';
import type { CallError, Client } from '../http/client';
import { PAGE_SIZE } from '../http/repo-api';

const WRITE_GAP_MS = 1_000;
/**
 * This many writes may go at once. With one a second after that, the total stays within GitHub's 80 a minute.
 */
const WRITE_BURST = 20;
const HOUR_MS = 3_600_000;
/** GitHub allows 500 calls that make content in an hour. */
const HOURLY_WRITES = 500;
/** Past this many, the rest are kept for answers, endings and landings. */
const SPARE_WRITES = 250;

/**
 * Makes GET requests conditional on the ETag of the last reply. GitHub does not count a 304 against the rate
 * limit, so polling for something that has not changed is free.
 */
export function cacheByEtag(client: Client): void {
  const cache = new LRUCache<string, { etag: string; reply: string }>({
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: ({ reply }) => reply.length,
  });

  client.hook.wrap('request', async (request, options) => {
    if (options.method !== 'GET') return request(options);
    const { url } = client.request.endpoint.parse(options);
    const cached = cache.get(url);
    if (cached) options.headers['if-none-match'] = cached.etag;
    try {
      const response = await request(options);
      const { etag } = response.headers;
      // A full page is not cached, because it can stay the same while a next page appears.
      const full = Array.isArray(response.data) && response.data.length >= PAGE_SIZE;
      if (etag && !full && typeof response.data === 'object')
        cache.set(url, { etag, reply: JSON.stringify(response) });
      else cache.delete(url);
      return response;
    } catch (error) {
      if (cached && (error as CallError).response?.status === 304) return JSON.parse(cached.reply) as never;
      throw error;
    }
  });
}

/** Keeps the writes of one account within GitHub's secondary rate limits. */
export class WritePace {
  private static readonly byAccount = new Map<string, WritePace>();
  private nextAt = 0;
  private times: number[] = [];

  /** The limits are an account's, so the queues that use one account share a pace. */
  static of({ url, repo, tokenEnv, app }: ForgeConfig): WritePace {
    const account = JSON.stringify([url, app ? [app.id, repo.split('/')[0]] : tokenEnv]);
    const pace = WritePace.byAccount.get(account) ?? new WritePace();
    WritePace.byAccount.set(account, pace);
    return pace;
  }

  private inLastHour(): number[] {
    return (this.times = this.times.filter((time) => time > Date.now() - HOUR_MS));
  }

  hasSpare(): boolean {
    return this.inLastHour().length < SPARE_WRITES;
  }

  /** Returns how long the write must wait. It throws if the hour has no room, since no caller should wait that long. */
  admit(): number {
    const times = this.inLastHour();
    if (times.length >= HOURLY_WRITES) {
      const until = new Date((times[0] ?? 0) + HOUR_MS).toISOString();
      throw new ForgeFault(`GitHub's limit of ${HOURLY_WRITES} writes an hour is used up until ${until}`);
    }
    const now = Date.now();
    this.nextAt = Math.max(this.nextAt, now - WRITE_BURST * WRITE_GAP_MS) + WRITE_GAP_MS;
    times.push(Math.max(now, this.nextAt));
    return this.nextAt - now;
  }

  govern(client: Client): void {
    client.hook.before('request', async ({ method, url }) => {
      const waitMs = method === 'GET' || url.endsWith('/graphql') ? 0 : this.admit();
      if (waitMs > 0) await delay(waitMs);
    });
  }
}
