import { CHANNELS } from '@landq/contracts';
import type { Context } from './app';

/** A notification may be lost if Redis fails, so a follower also polls. */
const POLL_MS = 1_000;

/** All followers poll at the same moment, so that they can share a read. */
const pollers = new Set<() => void>();
let timer: NodeJS.Timeout | undefined;

function poll(wake: () => void): () => void {
  if (pollers.add(wake).size === 1) timer = setInterval(() => pollers.forEach((each) => each()), POLL_MS);
  return () => {
    pollers.delete(wake);
    if (pollers.size === 0) clearInterval(timer);
  };
}

/** Yields at once, and then whenever the queue may have new events, until `signal` fires. */
export async function* follow({ bus }: Context, queue: string, signal: AbortSignal): AsyncGenerator<void> {
  let resume = (): void => undefined;
  const wake = (): void => resume();
  const unlisten = bus.listen(CHANNELS.events, (key) => key === queue && wake());
  const stopPolling = poll(wake);
  signal.addEventListener('abort', wake);
  try {
    while (!signal.aborted) {
      // The promise is made before the follower reads, so that a notification during the read is not missed.
      const woken = new Promise<void>((resolve) => (resume = resolve));
      yield;
      await woken;
    }
  } finally {
    stopPolling();
    unlisten();
    signal.removeEventListener('abort', wake);
  }
}
