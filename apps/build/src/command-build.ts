import { hostname } from 'node:os';
import { formatDuration } from '@landq/config';
import { buildId } from '@landq/contracts';
import { NOW_MS } from '@landq/database';
import { messageOf } from '@landq/faults';
import type { Checkout } from '@landq/git';
import { every } from '@landq/platform-consume';
import { recordResult } from '@landq/repository';
import { type CommandResult, runCommand } from '@landq/runners';
import {
  type BuildResult,
  type BuildRow,
  buildRun,
  builds,
  LogWriter,
  onLine,
  startBuild,
} from '@landq/storage';
import type { Context, Service } from '@landq/worker';
import { holdLease, type Lease, LEASE_MS } from './lease';
import type { Subject } from './start-build';

const LOG_FLUSH_MS = 250;
/** A tree that no checkout can hold is the change's doing, unlike any other failure to check out. */
const UNFIT_TREE = /invalid path|file name too long/i;

const running = new Map<Lease, Promise<void>>();

/** A worker that is told to stop hands its builds back, to run again elsewhere with no blame. */
export const stopCommandBuilds: Service = () => async () => {
  for (const lease of running.keys()) lease.abort();
  await Promise.all(running.values());
};

/** Returns once the build is claimed. From there its lease, not the message, sees that it is not lost. */
export async function startCommandBuild(
  context: Context,
  build: BuildRow,
  subject: Subject,
  command: string,
): Promise<void> {
  const { queue, n } = build;
  const repository = context.repository(queue);
  const checkout = await repository.checkouts.take(subject.headSha).catch(async (error: unknown) => {
    if (!UNFIT_TREE.test(messageOf(error))) throw error;
    await recordResult(repository, n, {
      ...subject,
      status: 'failed',
      detail: messageOf(error).slice(0, 1_000),
    });
  });
  if (!checkout) return;

  const claimedAt = performance.now();
  const claimed = await claim(context, build, subject).catch((error: unknown) => {
    checkout.release();
    throw error;
  });
  if (!claimed) return checkout.release();

  const lease = holdLease(context, build, claimedAt);
  const done = run(context, build, subject, command, checkout, lease)
    .catch((error: unknown) =>
      context.log.warn({ err: error, build: buildId(queue, n) }, 'the build will run again'),
    )
    .finally(() => {
      lease.release();
      running.delete(lease);
    });
  running.set(lease, done);
}

function claim({ db }: Context, { queue, n }: BuildRow, subject: Subject): Promise<boolean> {
  return onLine(db, queue, async (line) => {
    const build = await builds.get(line.tx, queue, n);
    if (build.status !== 'queued') return false;
    await startBuild(line, build, { ...subject, owner: `${hostname()}:${process.pid}`.slice(-100) });
    await line.tx.run(`UPDATE builds SET lease_until = ${NOW_MS} + ? WHERE queue = ? AND n = ?`, [
      LEASE_MS,
      queue,
      n,
    ]);
    return true;
  });
}

function resultOf(result: CommandResult, timeoutMs: number): BuildResult {
  if (result.outcome === 'timed-out')
    return { status: 'timed-out', detail: `stopped after ${formatDuration(timeoutMs)}` };
  if (result.outcome !== 'exited') return { status: 'lost' };
  if (result.code === 0) return { status: 'passed' };
  return { status: 'failed', detail: result.signal ? `killed by ${result.signal}` : `exit ${result.code}` };
}

async function run(
  context: Context,
  { queue, n, covers }: BuildRow,
  subject: Subject,
  command: string,
  checkout: Checkout,
  lease: Lease,
): Promise<void> {
  const repository = context.repository(queue);
  const timeoutMs = repository.config.build.timeout;
  const log = new LogWriter(context.db, queue, buildRun(n));
  const stopFlushing = every(LOG_FLUSH_MS, 'storing a log', context.log, () => log.flush());
  const env = {
    ...repository.env,
    LANDQ_QUEUE: queue,
    LANDQ_BUILD: String(n),
    LANDQ_HEAD_SHA: subject.headSha,
    LANDQ_BASE_SHA: subject.baseSha,
    LANDQ_SCOPES: covers.join(','),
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
      await recordResult(repository, n, resultOf(result, timeoutMs));
    });
  } finally {
    checkout.release();
    await stopFlushing();
  }
}
