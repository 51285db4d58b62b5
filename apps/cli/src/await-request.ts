import { clearLine, cursorTo } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import type { QueueClient } from '@landq/client';
import type { RequestView } from '@landq/contracts';
import { EXIT } from './exit';
import { fromNow, gistOf, plain, print, tinted } from './output';

/** A fault changes what a request waits on without any event. */
const LOOK_AGAIN_MS = 2_000;

/** On a terminal, one line that updates itself. In a pipe, a line for each change. */
function progress(): { show(request: RequestView): void; end(): void } {
  const { stdout } = process;
  let shown = '';
  const erase = (): void => void (stdout.isTTY && cursorTo(stdout, 0) && clearLine(stdout, 0));
  return {
    show(request) {
      const gist = gistOf(request);
      if (stdout.isTTY) {
        const expected = request.expectedAt ? ` About ${fromNow(request.expectedAt)} to go.` : '';
        const room = (stdout.columns || 80) - request.id.length - request.status.length - 4;
        erase();
        stdout.write(
          `${request.id} ${tinted(request.status)}: ${`${gist}${expected}`.slice(0, Math.max(0, room))}`,
        );
      } else if (gist !== shown) {
        console.log(`${request.id} ${request.status}: ${(shown = gist)}`);
      }
    },
    end: erase,
  };
}

/** Follows a request to its final status, through any restart of landq, and sets the exit code by it. */
export async function awaitRequest(
  client: QueueClient,
  id: string | number,
  options: { json?: boolean },
): Promise<void> {
  const { lastEventId } = await client.read();
  let request = await client.request(id);
  const line = options.json ? undefined : progress();
  const done = new AbortController();

  const events = client.events(lastEventId, { signal: done.signal });

  async function nextEventAbout({ id: wanted }: RequestView): Promise<'event'> {
    for (;;) {
      const next = await events.next();
      if (next.done || ('request' in next.value && next.value.request === wanted)) return 'event';
    }
  }

  try {
    for (let event = nextEventAbout(request); !request.reason;) {
      line?.show(request);
      if (await Promise.race([event, delay(LOOK_AGAIN_MS)])) event = nextEventAbout(request);
      request = await client.request(id).catch(() => request);
    }
  } finally {
    done.abort();
    line?.end();
  }

  print(options, request, ({ id: whole, status, reason }) => {
    const kind = status === 'rejected' ? ` (${reason?.kind})` : '';
    return `${whole} ${tinted(status)}${kind}: ${plain(reason?.message ?? '')}`;
  });
  if (request.status !== 'landed')
    process.exitCode = request.status === 'error' ? EXIT.fault : EXIT.didNotLand;
}
