import { messageOf } from '@landq/faults';
import { every } from '@landq/platform-consume';
import type { Workspace } from '@landq/sandbox';
import { checkOut, executeJob } from '../execution';
import { claimWithLease, type Lease, leaseWatcher } from '../lease';
import { LogWriter } from '../logs';
import { noVerdict } from '../no-verdict';
import { endRun, runId, type RunJob, runKey, type RunOwner, withOwnerLock } from '../run';
import type { Runner, RunWorker } from '../runner';
import { RunWait, whenFree } from '../waiting';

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

/** Runs a shell command in a new checkout, on the worker that starts the run. That worker holds a lease on the run. */
export const commandRunner = (command: string): Runner => ({
  ...leaseWatcher,
  runsLocally: true,
  usesBranches: false,

  async start(owner, job, worker) {
    const checkout = await checkOutOrFail(owner, job);
    if (!checkout) return;

    const lease = await claimWithLease(owner, job, worker.bus).catch(async (error: unknown) => {
      await checkout.remove();
      throw error;
    });
    if (!lease) return checkout.remove();

    // The message is consumed from here on. If this worker dies, the lapsed lease makes the run start again.
    const done = runToEnd(command, owner, job, checkout, lease, worker)
      .catch((error: unknown) =>
        worker.log.warn({ err: error, run: runId(runKey(owner, job.n)) }, 'it will run again'),
      )
      .finally(async () => {
        lease.release();
        await checkout.remove();
        running.delete(lease);
      });
    running.set(lease, done);
  },
});

/** Fails the run, and returns nothing, if no file system could hold the commit's tree. */
async function checkOutOrFail(owner: RunOwner, job: RunJob): Promise<Workspace | undefined> {
  try {
    return await checkOut(owner, job);
  } catch (error) {
    if (!UNFIT_TREE.test(messageOf(error))) throw error;
    await withOwnerLock(owner, (locked) => job.updateIfQueued(locked, {}));
    await endRun(owner, job, { status: 'failed', detail: messageOf(error).slice(0, 1_000) });
    return undefined;
  }
}

async function runToEnd(
  command: string,
  owner: RunOwner,
  job: RunJob,
  checkout: Workspace,
  lease: Lease,
  { log, stopping }: RunWorker,
): Promise<void> {
  const output = new LogWriter(owner.queueContext.db, runKey(owner, job.n));
  const stopFlushing = every(LOG_FLUSH_MS, 'storing a log', log, () => output.flush());

  const wait = new RunWait(owner, job, lease);
  const port = { signal: lease.signal, log: (chunk: Buffer) => output.write(chunk), sayWaitingFor: wait.say };

  try {
    let result = await whenFree(wait, checkout, () => executeJob(command, owner, job, checkout, port)).catch(
      (error: unknown) => noVerdict(`landq could not run it: ${messageOf(error).slice(0, 1_000)}`),
    );
    // A service manager signals a worker and its commands together, so a failure during shutdown proves nothing.
    if (stopping.aborted && result.status === 'failed') result = { status: 'lost' };
    await wait.say(null);
    await lease.retryWhileHeld(async () => {
      await output.flush();
      await endRun(owner, job, result);
    });
  } finally {
    await stopFlushing();
  }
}
