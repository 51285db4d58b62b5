import { CHANNELS } from '@landq/contracts';
import type { Context } from './app';

/** A notification may be lost if Redis fails, so a follower also polls. */
const POLL_MS = 1_000;

/** Yields at once, and then whenever the queue may have new events, until `signal` fires. */
export async function* follow({ bus }: Context, queue: string, signal: AbortSignal): AsyncGenerator<void> {
  let resume = (): void => undefined;
  const wake = (): void => resume();
  const unlisten = bus.listen(CHANNELS.events, (key) => key === queue && wake());
  const timer = setInterval(wake, POLL_MS);
  signal.addEventListener('abort', wake);
  try {
    while (!signal.aborted) {
      // The promise is made before the follower reads, so that a notification during the read is not missed.
      const woken = new Promise<void>((resolve) => (resume = resolve));
      yield;
      await woken;
    }
  } finally {
    clearInterval(timer);
    unlisten();
    signal.removeEventListener('abort', wake);
  }
}
