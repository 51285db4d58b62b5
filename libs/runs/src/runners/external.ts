import { startOnBranch } from '../branch';
import { endIfOverdue } from '../deadline';
import { withOwnerLock } from '../run';
import type { Runner } from '../runner';
import { endRunWithReports } from '../tests/posted';

/** Leaves the work to any CI, which posts its result to the API. */
export const externalRunner = (): Runner => ({
  runsLocally: false,
  usesBranches: true,
  usesForge: false,

  async start(owner, job) {
    // A remote that refuses all of landq's commits would still accept the target's own, and a change would be blamed.
    if (job.announcedByBranch)
      return startOnBranch(owner, job, { useStandIn: job.headSha === job.targetSha });
    await withOwnerLock(owner, (locked) =>
      job.updateIfQueued(locked, { status: 'running', deadline: locked.now + owner.ci.timeout }),
    );
  },

  // landq cannot call this CI, so a run that is no longer wanted also waits for a report or its deadline.
  watch: endIfOverdue,
  stop: endIfOverdue,

  async report(owner, run, { status, url }) {
    if (run.deadline === null) return false;
    if (status === 'running') await withOwnerLock(owner, (locked) => owner.noteProgress(locked, run.n, url));
    else await endRunWithReports(owner, run, { status, ...(url && { url }) });
    return true;
  },
});
