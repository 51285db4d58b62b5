import { formatDuration } from '@landq/config';
import type { StartedJob } from '@landq/storage';
import { finishJob, type JobOwner } from './job';
import { noVerdict } from './no-verdict';

export const isOverdue = ({ deadline }: StartedJob): boolean => deadline !== null && deadline < Date.now();

/** Ends a job for which CI has reported nothing in time. */
export async function endIfOverdue(owner: JobOwner, job: StartedJob): Promise<void> {
  if (!isOverdue(job)) return;
  const limitMs = (job.deadline ?? 0) - (job.startedAt ?? job.createdAt);
  await finishJob(owner, job, noVerdict(`CI reported no result within ${formatDuration(limitMs)}`));
}
