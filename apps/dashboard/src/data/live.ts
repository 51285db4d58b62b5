import type { QueueClient } from '@landq/client';
import { useEffect, useState, useSyncExternalStore } from 'react';
import { cache, endSessionIfRefused } from './cache';
import { coalesced, pause } from './coalesced';

/** Expected times and faults change with no event. */
const POLL_MS = 10_000;
const REST_MS = 250;

export const liveKey = (queue: string, ...more: unknown[]): unknown[] => ['live', queue, ...more];

/** Reads again all that is on show, and resolves once the page is as new as the moment of the call. */
export async function refresh(queue: string): Promise<void> {
  const filter = { queryKey: liveKey(queue) };
  // A first read cannot be cancelled, and may have begun before the change.
  if (cache.isFetching(filter)) await cache.invalidateQueries(filter, { cancelRefetch: false });
  await cache.invalidateQueries(filter);
}

async function follow(
  api: QueueClient,
  signal: AbortSignal,
  setLive: (live: boolean) => void,
): Promise<void> {
  const changed = coalesced(async () => {
    const began = performance.now();
    await refresh(api.queue);
    // The longer the line, the longer the rest, so that watching a busy queue never slows it much.
    await pause(Math.min(POLL_MS, REST_MS + 2 * (performance.now() - began)));
  });
  const poll = setInterval(() => void changed(), POLL_MS);
  signal.addEventListener('abort', () => clearInterval(poll));

  function onConnection(fault?: Error): void {
    setLive(!fault);
    if (!fault) void changed();
  }
  const events = api.events(undefined, { signal, onConnection });
  while (!(await events.next()).done) void changed();
}

function onVisibility(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** Keeps the page up to date from the queue's event stream, and answers whether that is connected. */
export function useLive(api: QueueClient): boolean {
  const [live, setLive] = useState(true);
  // A browser allows six connections to a host, so tabs in the background give theirs up.
  const hidden = useSyncExternalStore(onVisibility, () => document.hidden);
  useEffect(() => {
    if (hidden) return undefined;
    const stop = new AbortController();
    follow(api, stop.signal, setLive).catch(endSessionIfRefused);
    return () => stop.abort();
  }, [api, hidden]);
  return live;
}
