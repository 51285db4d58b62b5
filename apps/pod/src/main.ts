import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { type Assignment, HEARTBEAT_MS, LOG_FLUSH_MS, LogWriter, POD_VARIABLES } from '@landq/executor';
import { messageOf } from '@landq/faults';
import { openWorkArea } from '@landq/sandbox';
import { Gateway } from './gateway';
import { asBytes, work } from './work';

// This is the program of a job's pod on Kubernetes. It runs one job, and ends.

/** Calls `step` until the pod stops. A step that fails stops the pod, as when its job has been cancelled. */
async function keepDoing(
  intervalMs: number,
  stopping: AbortController,
  step: () => Promise<void>,
): Promise<void> {
  try {
    for (;;) await delay(intervalMs, undefined, { signal: stopping.signal }).then(step);
  } catch (error) {
    stopping.abort(error);
  }
}

async function main(env: NodeJS.ProcessEnv): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  process.on('SIGTERM', () => stopping.abort(new Error('it was told to stop')));
  const gateway = new Gateway(String(env[POD_VARIABLES.url]), String(env[POD_VARIABLES.token]), signal);

  const area = await openWorkArea(String(env.LANDQ_WORK_DIR));
  // A stored set-up has native packages, and holds paths that are rewritten in place.
  const platform = [process.platform, process.arch, process.versions.modules, area.dir.length].join();
  const assignment = await gateway.call<Assignment>('POST', '/claim', { run: randomUUID(), platform });

  const log = new LogWriter((end, bytes) => gateway.call('POST', `/log?end=${end}`, asBytes(bytes)));
  let waitingFor: string | null = null;
  void keepDoing(LOG_FLUSH_MS, stopping, () => log.flush());
  void keepDoing(HEARTBEAT_MS, stopping, () => {
    const [fault] = gateway.faults.values();
    return gateway.call('POST', '/heartbeat', { waitingFor: fault ? `the gateway: ${fault}` : waitingFor });
  });

  const outcome = await work(gateway, assignment, area, {
    signal,
    log: (chunk) => log.write(chunk),
    sayWaitingFor: async (what) => void (waitingFor = what),
  });
  // A node that shuts down may signal the command too, so a failure after that proves nothing.
  signal.throwIfAborted();
  await log.flush();
  await gateway.call('POST', '/outcome', outcome);
}

main(process.env).then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(messageOf(error));
    process.exit(1);
  },
);
