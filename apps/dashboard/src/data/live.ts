import { ApiError, type QueueClient } from '@landq/client';
import { useEffect, useSyncExternalStore } from 'react';
import { cache, endSessionIfRefused } from './cache';
import { coalesced, sleep } from './coalesced';
import { recoveries, report } from './health';
import { useStore } from './store';

/** Expected times and faults can change without an event, so the page also polls. */
const POLL_MS = 10_000;
const MIN_PAUSE_MS = 250;

export const liveKey = (queue: string, ...more: unknown[]): unknown[] => ['live', queue, ...more];

/** Reads again everything that the page shows, and resolves once none of it is older than this call. */
export async function refresh(queue: string): Promise<void> {
  const filter = { queryKey: liveKey(queue) };
  // A query's first read cannot be cancelled and may have begun before the change, so wait for it first.
  if (cache.isFetching(filter)) await cache.invalidateQueries(filter, { cancelRefetch: false });
  await cache.invalidateQueries(filter);
  // A read that fails leaves older data on the page. A refusal, such as "not found", is an answer.
  const errors = cache
    .getQueryCache()
    .findAll({ ...filter, type: 'active' })
    .flatMap(({ state }) => state.error ?? []);
  report('reads', errors.find((error) => !(error instanceof ApiError && error.isCallersFault))?.message);
}

async function follow(api: QueueClient, signal: AbortSignal): Promise<void> {
  const changed = coalesced(async () => {
    const startedAt = performance.now();
    await refresh(api.queue);
    // A slow refresh is followed by a long pause, so that watching a busy queue adds little load.
    await sleep(Math.min(POLL_MS, MIN_PAUSE_MS + 2 * (performance.now() - startedAt)));
  });
  const poll = setInterval(() => void changed(), POLL_MS);
  signal.addEventListener('abort', () => clearInterval(poll));

  function onConnection(fault?: Error): void {
    report('stream', fault && 'the event stream is broken');
    if (!fault) void changed();
  }
  const events = api.events(undefined, { signal, onConnection });
  while (!(await events.next()).done) void changed();
}

function onVisibility(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** Keeps the page up to date from the queue's event stream. */
export function useLive(api: QueueClient): void {
  // After an outage the stream may be dead without having closed, so it is opened again.
  const recovered = useStore(recoveries);
  // A browser allows only six connections to a host, so a hidden tab closes its stream.
  const hidden = useSyncExternalStore(onVisibility, () => document.hidden);
  useEffect(() => {
    if (hidden) return undefined;
    const stop = new AbortController();
    follow(api, stop.signal).catch((error: Error) => {
      endSessionIfRefused(error);
      if (!stop.signal.aborted) report('stream', error.message);
    });
    return () => stop.abort();
  }, [api, hidden, recovered]);
  // The next page must not show this queue's faults.
  useEffect(
    () => () => {
      report('stream');
      report('reads');
    },
    [api],
  );
}
