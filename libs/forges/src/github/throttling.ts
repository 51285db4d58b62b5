import { setTimeout as delay } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { CallError, Client } from '../http/client';
import { PAGE_SIZE } from '../http/repo-api';

const WRITE_GAP_MS = 1_000;
/**
 * This many writes may go at once. With one a second after that, the total stays within GitHub's 80 a minute.
 */
const WRITE_BURST = 20;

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

/** Delays writes as needed to stay within GitHub's secondary rate limit. */
export function throttleWrites(client: Client): void {
  let nextAt = 0;
  client.hook.before('request', async ({ method, url }) => {
    if (method === 'GET' || url.endsWith('/graphql')) return;
    nextAt = Math.max(nextAt, Date.now() - WRITE_BURST * WRITE_GAP_MS) + WRITE_GAP_MS;
    if (nextAt > Date.now()) await delay(nextAt - Date.now());
  });
}
