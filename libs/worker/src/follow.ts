import { CHANNELS } from '@landq/contracts';
import type { Context } from './app';

/** A ring may be lost with Redis, so a follower also looks by itself. */
const LOOK_AGAIN_MS = 1_000;

/** Yields at once, and then whenever the queue may have new events, until `signal` fires. */
export async function* follow({ bus }: Context, queue: string, signal: AbortSignal): AsyncGenerator<void> {
  let ring = (): void => undefined;
  const wake = (): void => ring();
  const unlisten = bus.listen(CHANNELS.events, (key) => key === queue && wake());
  const timer = setInterval(wake, LOOK_AGAIN_MS);
  signal.addEventListener('abort', wake);
  try {
    while (!signal.aborted) {
      // Armed before the follower reads, so that a ring during its read is not missed.
      const rung = new Promise<void>((resolve) => (ring = resolve));
      yield;
      await rung;
    }
  } finally {
    clearInterval(timer);
    unlisten();
    signal.removeEventListener('abort', wake);
  }
}
