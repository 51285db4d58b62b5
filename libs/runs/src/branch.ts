import { TransientFault } from '@landq/faults';
import { type LockedQueue, markBranchesRemoved, type RunValues, updateRun } from '@landq/storage';
import { noVerdict } from './no-verdict';
import { endRun, type RunJob, runKey, type RunOwner, withOwnerLock } from './run';
import { wouldBeSkipped, writeStandIn } from './stand-in';

/**
 * Starts a run by pushing its commit to the branch `landq/QUEUE/NAME`. CI gets a stand-in commit if `useStandIn` is
 * set, or if it would skip the real one.
 */
export async function startOnBranch(
  owner: RunOwner,
  job: RunJob,
  { useStandIn }: { useStandIn: boolean },
): Promise<void> {
  const { queue, remote, clone } = owner.queueContext;
  const branch = `landq/${queue}/${job.name}`;
  const commits =
    useStandIn || (await wouldBeSkipped(clone, job))
      ? await writeStandIn(owner, job)
      : { headSha: job.headSha };
  const pushing = { ...commits, ref: `refs/heads/${branch}`, refOnRemote: true };
  const deadlineFrom = ({ now }: LockedQueue): number => now + owner.ci.timeout;

  // The branch is stored before the push, so that it is cleaned up after a crash and an early report is accepted.
  const wanted = await withOwnerLock(owner, (locked) =>
    job.updateIfQueued(locked, { ...pushing, deadline: deadlineFrom(locked) }),
  );
  if (!wanted) return;

  const pushed = await remote.push(pushing.ref, pushing.headSha, '');
  // After a restore from a backup, CI may still be testing an earlier run of this name, and would report on it.
  if (pushed.kind === 'moved')
    return endRun(owner, job, { status: 'lost', detail: `the branch ${branch} held another commit` });
  // The remote may refuse this content alone, as it does a secret. A build without the change will tell.
  if (pushed.kind === 'refused')
    return endRun(owner, job, noVerdict(`the remote refused the branch ${branch}: ${pushed.message}`));
  if (pushed.kind !== 'pushed')
    throw new TransientFault(`the remote did not take the branch ${branch}: ${pushed.message}`);

  await withOwnerLock(owner, async (locked) => {
    const started = await job.updateIfQueued(locked, {
      ...pushing,
      status: 'running',
      deadline: deadlineFrom(locked),
    });
    // The run may have been cancelled and cleaned up during the push, and then the branch must be deleted again.
    if (!started) await updateRun(locked.tx, runKey(owner, job.n), { refOnRemote: true });
  });
}

/** Ends a run that was cancelled while its branch was being pushed, if the branch never reached the remote. */
export async function settleUnpushedBranch(owner: RunOwner, run: RunValues): Promise<void> {
  const { ref, startedAt } = run;
  if (ref === null || startedAt !== null) return;
  if (!(await owner.queueContext.remote.refs([ref])).has(ref))
    await endRun(owner, run, { status: 'cancelled' });
}

export async function removeSpentBranches(owner: RunOwner): Promise<void> {
  const { db, queue, remote } = owner.queueContext;
  const spent = await owner.listSpentBranches();
  if (spent.length === 0) return;
  await remote.deleteRefs(spent.flatMap(({ ref }) => ref ?? []));
  await markBranchesRemoved(
    db,
    owner.kind,
    queue,
    spent.map(({ n }) => n),
  );
}
