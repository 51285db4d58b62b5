import { findSameJob, updateJob } from '@landq/storage';
import { startOnBranch } from '../branch';
import { endIfOverdue } from '../deadline';
import { withOwnerLock } from '../job';
import type { Runner } from '../runner';
import { updateIfQueued } from '../settle';
import { finishWithReports } from '../tests/posted';

/** Leaves the work to any CI, which posts its result to the API. */
export const externalRunner = (): Runner => ({
  usesExecutor: false,
  runsLocally: false,
  usesBranches: true,
  usesForge: false,

  async start(owner, job) {
    // A remote that refuses all of landq's commits would still accept the target's own, and a change would be blamed.
    if (job.announcedByBranch)
      return startOnBranch(owner, job, { useStandIn: job.headSha === job.targetSha });
    await withOwnerLock(owner, (locked) =>
      updateIfQueued(locked, job, { status: 'running', deadline: locked.now + job.ci.timeout }),
    );
  },

  // landq cannot call this CI, so a job that is no longer wanted also waits for a report or its deadline.
  watch: endIfOverdue,
  stop: endIfOverdue,

  async report(owner, job, { status, url }) {
    if (job.deadline === null) return false;
    if (status !== 'running') await finishWithReports(owner, job, { status, ...(url && { url }) });
    else
      await withOwnerLock(owner, async (locked) => {
        const stored = await findSameJob(locked.tx, job);
        if (stored?.endedAt !== null) return;
        if (url) await updateJob(locked.tx, job, { url });
        await owner.noteProgress?.(locked, stored);
      });
    return true;
  },
});
