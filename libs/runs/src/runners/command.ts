import { formatDuration } from '@landq/config';
import { messageOf } from '@landq/faults';
import type { Checkout } from '@landq/git';
import { every } from '@landq/platform-consume';
import { type CommandResult, runCommand } from '@landq/processes';
import type { Logger } from 'pino';
import { claimWithLease, type Lease, leaseWatcher } from '../lease';
import { LogWriter } from '../logs';
import { endRun, runId, type RunJob, runKey, type RunOwner, type RunResult, withOwnerLock } from '../run';
import type { Runner } from '../runner';

const LOG_FLUSH_MS = 250;
/** These checkout errors are the commit's fault, so they fail the run. Any other is landq's fault. */
const UNFIT_TREE = /invalid path|file name too long/i;

/** The commands that this process is running. */
const running = new Map<Lease, Promise<void>>();

/** Stops this process's commands when it shuts down. Their runs end as `lost`, so nobody is blamed. */
export async function stopCommands(): Promise<void> {
  for (const lease of running.keys()) lease.abort();
  await Promise.all(running.values());
}

/** Runs a shell command in a checkout, on the worker that starts the run. That worker holds a lease on the run. */
export const commandRunner = (command: string): Runner => ({
  ...leaseWatcher,
  runsLocally: true,
  usesBranches: false,

  async start(owner, job, worker) {
    const checkout = await checkOut(owner, job);
    if (!checkout) return;

    const lease = await claimWithLease(owner, job, worker.bus).catch((error: unknown) => {
      checkout.release();
      throw error;
    });
    if (!lease) return checkout.release();

    // The message is consumed from here on. If this worker dies, the lapsed lease makes the run start again.
    const done = execute(command, owner, job, checkout, lease, worker.log)
      .catch((error: unknown) =>
        worker.log.warn({ err: error, run: runId(runKey(owner, job.n)) }, 'it will run again'),
      )
      .finally(() => {
        lease.release();
        running.delete(lease);
      });
    running.set(lease, done);
  },
});

/** Fails the run, and returns nothing, if no file system could hold the commit's tree. */
async function checkOut(owner: RunOwner, job: RunJob): Promise<Checkout | undefined> {
  try {
    return await owner.repository.checkouts.take(job.headSha);
  } catch (error) {
    if (!UNFIT_TREE.test(messageOf(error))) throw error;
    await withOwnerLock(owner, (locked) => job.updateIfQueued(locked, {}));
    await endRun(owner, job.n, { status: 'failed', detail: messageOf(error).slice(0, 1_000) });
    return undefined;
  }
}

function resultOf(result: CommandResult, timeoutMs: number): RunResult {
  if (result.outcome === 'timed-out') {
    return { status: 'timed-out', detail: `stopped after ${formatDuration(timeoutMs)}` };
  }
  if (result.outcome !== 'exited') return { status: 'lost' };
  if (result.code === 0) return { status: 'passed' };
  return { status: 'failed', detail: result.signal ? `killed by ${result.signal}` : `exit ${result.code}` };
}

async function execute(
  command: string,
  owner: RunOwner,
  job: RunJob,
  checkout: Checkout,
  lease: Lease,
  log: Logger,
): Promise<void> {
  const { repository, ci } = owner;
  const output = new LogWriter(repository.db, runKey(owner, job.n));
  const stopFlushing = every(LOG_FLUSH_MS, 'storing a log', log, () => output.flush());
  try {
    const result = await runCommand({
      command,
      cwd: checkout.dir,
      env: {
        ...repository.env,
        LANDQ_QUEUE: repository.queue,
        LANDQ_BUILD: job.name,
        LANDQ_HEAD_SHA: job.headSha,
        LANDQ_BASE_SHA: job.baseSha ?? '',
        LANDQ_SCOPES: job.scopes.join(','),
      },
      timeoutMs: ci.timeout,
      signal: lease.signal,
      onOutput: (chunk) => output.write(chunk),
    });
    await lease.retryWhileHeld(async () => {
      await output.flush();
      await endRun(owner, job.n, resultOf(result, ci.timeout));
    });
  } finally {
    checkout.release();
    await stopFlushing();
  }
}
