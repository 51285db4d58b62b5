import { hostname } from 'node:os';
import { formatDuration } from '@landq/config';
import { messageOf } from '@landq/faults';
import type { Checkout } from '@landq/git';
import { every } from '@landq/platform-consume';
import { type CommandResult, runCommand } from '@landq/processes';
import { type LockedQueue, LogWriter, withQueueLock } from '@landq/storage';
import type { Context, Service } from '@landq/worker';
import { holdLease, idOf, type Lease, type Leased, takeLease } from './lease';

export interface RunResult {
  status: 'passed' | 'failed' | 'timed-out' | 'lost';
  detail?: string;
}

export interface LeasedCommand extends Leased {
  command: string;
  timeoutMs: number;
  /** What the command is told: `LANDQ_BUILD` and so on. */
  subject: { name: string; headSha: string; baseSha: string; scopes: readonly string[] };
  /** Marks the row as running, and answers false if it is no longer there to be run. */
  claim(locked: LockedQueue, owner: string): Promise<boolean>;
  record(result: RunResult): Promise<void>;
}

const LOG_FLUSH_MS = 250;
/** A tree that no checkout can hold is the commit's doing, unlike any other failure to check out. */
const UNFIT_TREE = /invalid path|file name too long/i;

const running = new Map<Lease, Promise<void>>();

/** A worker that is told to stop hands its runs back, to run again elsewhere with no blame. */
export const stopLeasedCommands: Service = () => async () => {
  for (const lease of running.keys()) lease.abort();
  await Promise.all(running.values());
};

/** Returns once the run is claimed. From there its lease, not the message, sees that it is not lost. */
export async function startLeasedCommand(context: Context, job: LeasedCommand): Promise<void> {
  const { checkouts } = context.repository(job.queue);
  const checkout = await checkouts.take(job.subject.headSha).catch(async (error: unknown) => {
    if (!UNFIT_TREE.test(messageOf(error))) throw error;
    await job.record({ status: 'failed', detail: messageOf(error).slice(0, 1_000) });
  });
  if (!checkout) return;

  const claimedAt = performance.now();
  const claimed = await claim(context, job).catch((error: unknown) => {
    checkout.release();
    throw error;
  });
  if (!claimed) return checkout.release();

  const lease = holdLease(context, job, claimedAt);
  const done = run(context, job, checkout, lease)
    .catch((error: unknown) => context.log.warn({ err: error, run: idOf(job) }, 'it will run again'))
    .finally(() => {
      lease.release();
      running.delete(lease);
    });
  running.set(lease, done);
}

function claim({ db }: Context, job: LeasedCommand): Promise<boolean> {
  return withQueueLock(db, job.queue, async (locked) => {
    if (!(await job.claim(locked, `${hostname()}:${process.pid}`.slice(-100)))) return false;
    await takeLease(locked.tx, job);
    return true;
  });
}

function resultOf(result: CommandResult, timeoutMs: number): RunResult {
  if (result.outcome === 'timed-out')
    return { status: 'timed-out', detail: `stopped after ${formatDuration(timeoutMs)}` };
  if (result.outcome !== 'exited') return { status: 'lost' };
  if (result.code === 0) return { status: 'passed' };
  return { status: 'failed', detail: result.signal ? `killed by ${result.signal}` : `exit ${result.code}` };
}

async function run(context: Context, job: LeasedCommand, checkout: Checkout, lease: Lease): Promise<void> {
  const { queue, kind, n, command, timeoutMs, subject } = job;
  const log = new LogWriter(context.db, queue, `${kind}/${n}`);
  const stopFlushing = every(LOG_FLUSH_MS, 'storing a log', context.log, () => log.flush());
  const env = {
    ...context.repository(queue).env,
    LANDQ_QUEUE: queue,
    LANDQ_BUILD: subject.name,
    LANDQ_HEAD_SHA: subject.headSha,
    LANDQ_BASE_SHA: subject.baseSha,
    LANDQ_SCOPES: subject.scopes.join(','),
  };

  try {
    const onOutput = (chunk: Buffer): void => log.write(chunk);
    const result = await runCommand({
      command,
      cwd: checkout.dir,
      env,
      timeoutMs,
      signal: lease.signal,
      onOutput,
    });
    await lease.persist(async () => {
      await log.flush();
      await job.record(resultOf(result, timeoutMs));
    });
  } finally {
    checkout.release();
    await stopFlushing();
  }
}
