import { formatDuration } from '@landq/config';
import type { StartedRun } from '@landq/storage';
import { noVerdict } from './no-verdict';
import { endRun, type RunOwner } from './run';

export const isOverdue = ({ deadline }: StartedRun): boolean => deadline !== null && deadline < Date.now();

/** Ends a run for which CI has reported nothing in time. */
export async function endIfOverdue(owner: RunOwner, run: StartedRun): Promise<void> {
  if (!isOverdue(run)) return;
  const detail = `CI reported no result within ${formatDuration(owner.ci.timeout)}`;
  await endRun(owner, run, noVerdict(detail));
}
