import { LOG_FLUSH_MS } from '@landq/executor';
import { messageOf } from '@landq/faults';
import { every } from '@landq/platform-consume';
import { isUnfitTree, type Workspace } from '@landq/sandbox';
import { checkOut, executeJob } from '../execution';
import { claimWithLease, type Lease, leaseWatcher } from '../lease';
import { logWriterFor } from '../logs';
import { noVerdict } from '../no-verdict';
import { finishJob, jobId, type ReadyJob, type JobOwner, withOwnerLock } from '../job';
import type { Runner, JobWorker } from '../runner';
import { updateIfQueued } from '../settle';
import { JobWait, whenFree } from '../waiting';

/** The commands that this process is running. */
const running = new Map<Lease, Promise<void>>();

/** Stops this process's commands when it shuts down. Their jobs end as `lost`, so nobody is blamed. */
export async function stopCommands(): Promise<void> {
  for (const lease of running.keys()) lease.abort();
  await Promise.all(running.values());
}

/** Runs a shell command in a new checkout, on the worker that starts the job. That worker holds a lease on the job. */
export const commandRunner = (command: string): Runner => ({
  ...leaseWatcher,
  usesExecutor: true,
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

    // The message is consumed from here on. If this worker dies, the lapsed lease makes the job start again.
    const done = runToEnd(command, owner, job, checkout, lease, worker)
      .catch((error: unknown) => worker.log.warn({ err: error, job: jobId(job) }, 'it will run again'))
      .finally(async () => {
        lease.release();
        await checkout.remove();
        running.delete(lease);
      });
    running.set(lease, done);
  },
});

/** Fails the job, and returns nothing, if no file system could hold the commit's tree. */
async function checkOutOrFail(owner: JobOwner, job: ReadyJob): Promise<Workspace | undefined> {
  try {
    return await checkOut(owner, job);
  } catch (error) {
    if (!isUnfitTree(error)) throw error;
    await withOwnerLock(owner, (locked) => updateIfQueued(locked, job, {}));
    await finishJob(owner, job, { status: 'failed', detail: messageOf(error).slice(0, 1_000) });
    return undefined;
  }
}

async function runToEnd(
  command: string,
  owner: JobOwner,
  job: ReadyJob,
  checkout: Workspace,
  lease: Lease,
  { config, log, stopping }: JobWorker,
): Promise<void> {
  const output = logWriterFor(owner.queueContext.db, job);
  const stopFlushing = every(LOG_FLUSH_MS, 'storing a log', log, () => output.flush());

  const wait = new JobWait(owner, job, lease);
  const port = { signal: lease.signal, log: (chunk: Buffer) => output.write(chunk), sayWaitingFor: wait.say };

  try {
    let result = await whenFree(wait, checkout, config, () =>
      executeJob(command, owner, job, checkout, port),
    ).catch((error: unknown) => noVerdict(`landq could not run it: ${messageOf(error).slice(0, 1_000)}`));
    // A service manager signals a worker and its commands together, so a failure during shutdown proves nothing.
    if (stopping.aborted && result.status === 'failed') result = { status: 'lost' };
    if (result.status === 'lost')
      result.detail ??= stopping.aborted
        ? 'its worker was shut down'
        : 'its worker could not renew its lease in time';
    await wait.say(null);
    await lease.retryWhileHeld(async () => {
      await output.flush();
      await finishJob(owner, job, result);
    });
  } finally {
    await stopFlushing();
  }
}
