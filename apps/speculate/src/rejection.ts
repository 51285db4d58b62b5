import { type Ending, rejection, requestId, shortSha } from '@landq/contracts';
import { reasonForFailure, listOf } from '@landq/queue';
import { type BuildRow, getBatch, type JobRow, type LockedQueue } from '@landq/storage';

/** Says what went wrong and on top of what. */
export async function rejectionFor(
  { tx, queue }: LockedQueue,
  batch: number,
  build: BuildRow,
  job: JobRow,
): Promise<Ending> {
  const beneath = build.batches.slice(0, build.batches.indexOf(batch)).map((n) => requestId(queue, n));
  const base = `the target at ${shortSha(build.targetSha)}${beneath.length > 0 ? ` with ${listOf(beneath)}` : ''}`;
  return { status: 'rejected', reason: await reasonForFailure(tx, build, job, base) };
}

export async function refusalOf({ tx, queue }: LockedQueue, batch: number): Promise<Ending> {
  const { refusal } = await getBatch(tx, queue, batch);
  return rejection(
    'invalid',
    `The remote keeps refusing its push, although it accepts others: "${refusal}".`,
  );
}
