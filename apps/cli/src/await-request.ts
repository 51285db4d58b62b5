import { clearLine, cursorTo } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import type { QueueClient } from '@landq/client';
import { isFailure, type RequestView } from '@landq/contracts';
import { decidingBuild } from './jobs/choose';
import { jobRow } from './jobs/describe';
import { colourStatus, EXIT, print, sanitize, summaryOf, timeUntil } from './terminal';

/** A fault can change what a request waits on without sending an event, so the request is also polled. */
const POLL_MS = 2_000;

interface Progress {
  show(request: RequestView): void;
  /** Removes what is to be redrawn, so that a line can be printed that stays. */
  erase(): void;
}

/** On a terminal, progress is one line that is redrawn. */
function terminalProgress(): Progress {
  const { stdout } = process;
  function erase(): void {
    cursorTo(stdout, 0);
    clearLine(stdout, 0);
  }
  return {
    show(request) {
      const guess = request.expectedIsGuess ? ', at a guess' : '';
      const expected = request.expectedAt ? ` About ${timeUntil(request.expectedAt)} to go${guess}.` : '';
      const room = (stdout.columns || 80) - request.id.length - request.status.length - 4;
      const text = `${summaryOf(request)}${expected}`.slice(0, Math.max(0, room));
      erase();
      stdout.write(`${request.id} ${colourStatus(request.status)}: ${text}`);
    },
    erase,
  };
}

/** In a pipe or a file, progress is a new line each time that the summary changes. */
function pipedProgress(): Progress {
  let lastSummary = '';
  return {
    show(request) {
      const summary = summaryOf(request);
      if (summary !== lastSummary) console.log(`${request.id} ${request.status}: ${summary}`);
      lastSummary = summary;
    },
    erase: () => undefined,
  };
}

/** Prints a line for each job of a request's build that has a result, and is not yet in `shown`. */
async function showEndedJobs(
  client: QueueClient,
  request: RequestView,
  progress: Progress,
  shown: Set<number>,
): Promise<void> {
  const builds = await client.buildsFor(request.id).catch(() => []);
  for (const job of decidingBuild(request, builds)?.jobs ?? []) {
    if (shown.has(job.id) || !(job.status === 'passed' || isFailure(job.status))) continue;
    shown.add(job.id);
    progress.erase();
    console.log(`  job ${jobRow(job).filter(Boolean).join('  ').trim()}`);
  }
}

/** Follows a request until it ends, even if landq restarts, and sets the exit code from its final status. */
export async function awaitRequest(
  client: QueueClient,
  id: string | number,
  options: { json?: boolean },
): Promise<void> {
  const { lastEventId } = await client.read();
  let request = await client.request(id);
  const createProgress = process.stdout.isTTY ? terminalProgress : pipedProgress;
  const progress = options.json ? undefined : createProgress();
  const done = new AbortController();

  const events = client.events(lastEventId, { signal: done.signal });

  // Only a queue with `jobs` sends their events, so no other pays for reading builds.
  let shownJobs: Set<number> | undefined;

  async function nextEventAbout({ id: wanted }: RequestView): Promise<'event'> {
    for (;;) {
      const next = await events.next();
      if (!next.done && next.value.type === 'job') shownJobs ??= new Set();
      if (next.done || ('request' in next.value && next.value.request === wanted)) return 'event';
    }
  }

  try {
    let event = nextEventAbout(request);
    while (!request.reason) {
      progress?.show(request);
      const wokenBy = await Promise.race([event, delay(POLL_MS, 'timer')]);
      if (wokenBy === 'event') event = nextEventAbout(request);
      request = await client.request(id).catch(() => request);
      if (progress && shownJobs) await showEndedJobs(client, request, progress, shownJobs);
    }
  } finally {
    done.abort();
    progress?.erase();
  }

  print(options, request, ({ id: fullId, status, reason }) => {
    const kind = status === 'rejected' ? ` (${reason?.kind})` : '';
    return `${fullId} ${colourStatus(status)}${kind}: ${sanitize(reason?.message ?? '')}`;
  });
  if (request.status !== 'landed')
    process.exitCode = request.status === 'error' ? EXIT.fault : EXIT.unsuccessful;
}
