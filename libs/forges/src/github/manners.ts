import { setTimeout as delay } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { CallError, Client } from '../http/client';

export const PAGE_SIZE = 100;
const WRITE_GAP_MS = 1_000;
/** With one write a second after it, this stays within GitHub's 80 a minute. */
const WRITE_BURST = 20;

/** GitHub does not count a 304 against the rate limit, so polling what has not changed is free. */
export function readConditionally(client: Client): void {
  const known = new LRUCache<string, { etag: string; reply: string }>({
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: ({ reply }) => reply.length,
  });

  client.hook.wrap('request', async (request, options) => {
    if (options.method !== 'GET') return request(options);
    const { url } = client.request.endpoint.parse(options);
    const before = known.get(url);
    if (before) options.headers['if-none-match'] = before.etag;
    try {
      const response = await request(options);
      const { etag } = response.headers;
      // A full page may stay the same while another grows behind it.
      const full = Array.isArray(response.data) && response.data.length >= PAGE_SIZE;
      if (etag && !full && typeof response.data === 'object')
        known.set(url, { etag, reply: JSON.stringify(response) });
      else known.delete(url);
      return response;
    } catch (error) {
      if (before && (error as CallError).response?.status === 304) return JSON.parse(before.reply) as never;
      throw error;
    }
  });
}

export function spaceWrites(client: Client): void {
  let nextAt = 0;
  client.hook.before('request', async ({ method, url }) => {
    if (method === 'GET' || url.endsWith('/graphql')) return;
    nextAt = Math.max(nextAt, Date.now() - WRITE_BURST * WRITE_GAP_MS) + WRITE_GAP_MS;
    if (nextAt > Date.now()) await delay(nextAt - Date.now());
  });
}
