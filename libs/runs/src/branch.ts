import { TransientFault } from '@landq/faults';
import type { Remote } from '@landq/git';
import { type JobRow, listJobsWithBranches, type LockedQueue, updateJob, updateJobs } from '@landq/storage';
import { isBeingRepeated } from './history';
import { noVerdict } from './no-verdict';
import { finishJob, type ReadyJob, type JobOwner, withOwnerLock } from './job';
import { updateIfQueued } from './settle';
import { wouldBeSkipped, writeStandIn } from './stand-in';

/** At most this many branches are deleted in one push. */
const MAX_REMOVED = 200;

/** The jobs of one build share its branch, so another may have made it while this push was under way. */
async function pushOnce(remote: Remote, ref: string, sha: string): ReturnType<Remote['push']> {
  const pushed = await remote.push(ref, sha, '');
  const wasTurnedDown = pushed.kind === 'moved' || pushed.kind === 'refused';
  return wasTurnedDown && (await remote.refs([ref])).get(ref) === sha ? { kind: 'pushed' } : pushed;
}

/**
 * Starts a job by pushing its commit to the branch `landq/QUEUE/NAME`. CI gets a stand-in commit if `useStandIn` is
 * set, or if it would skip the real one.
 */
export async function startOnBranch(
  owner: JobOwner,
  job: ReadyJob,
  { useStandIn }: { useStandIn: boolean },
): Promise<void> {
  const { queue, remote, clone } = owner.queueContext;
  const branch = `landq/${queue}/${job.buildName}`;
  const commits =
    useStandIn || (await wouldBeSkipped(clone, job))
      ? await writeStandIn(owner, job)
      : { headSha: job.headSha };
  const pushing = { ...commits, ref: `refs/heads/${branch}`, refOnRemote: true };
  const deadlineFrom = ({ now }: LockedQueue): number => now + job.ci.timeout;

  // The branch is stored before the push, so that it is cleaned up after a crash and an early report is accepted.
  const wanted = await withOwnerLock(owner, (locked) =>
    updateIfQueued(locked, job, { ...pushing, deadline: deadlineFrom(locked) }),
  );
  if (!wanted) return;

  const pushed = await pushOnce(remote, pushing.ref, pushing.headSha);
  // After a restore from a backup, CI may still be testing an earlier build of this name, and would report on it.
  if (pushed.kind === 'moved')
    return finishJob(owner, job, { status: 'lost', detail: `the branch ${branch} held another commit` });
  // The remote may refuse this content alone, as it does a secret. A build without the change will tell.
  if (pushed.kind === 'refused')
    return finishJob(owner, job, noVerdict(`the remote refused the branch ${branch}: ${pushed.message}`));
  if (pushed.kind !== 'pushed')
    throw new TransientFault(`the remote did not take the branch ${branch}: ${pushed.message}`);

  await withOwnerLock(owner, async (locked) => {
    const started = await updateIfQueued(locked, job, {
      ...pushing,
      status: 'running',
      deadline: deadlineFrom(locked),
    });
    // The job may have been cancelled and cleaned up during the push, and then the branch must be deleted again.
    if (!started) await updateJob(locked.tx, job, { refOnRemote: true });
  });
}

/** Ends a job that was cancelled while its branch was being pushed, if the branch never reached the remote. */
export async function settleUnpushedBranch(owner: JobOwner, job: JobRow): Promise<void> {
  const { ref, startedAt } = job;
  if (ref === null || startedAt !== null) return;
  if (!(await owner.queueContext.remote.refs([ref])).has(ref))
    await finishJob(owner, job, { status: 'cancelled' });
}

/** Deletes each branch whose jobs are all retired. */
export async function removeSpentBranches({
  kind,
  queueContext: { db, queue, remote },
}: JobOwner): Promise<void> {
  const jobs = await listJobsWithBranches(db, kind, queue);
  const inUse = new Set(jobs.filter(({ standing }) => standing !== 'retired').map(({ ref }) => ref));
  for (const job of jobs)
    if (job.status === 'failed' && !inUse.has(job.ref) && (await isBeingRepeated(db, job)))
      inUse.add(job.ref);
  const spent = jobs.filter(({ ref }) => !inUse.has(ref)).slice(0, MAX_REMOVED);
  if (spent.length === 0) return;
  await remote.deleteRefs([...new Set(spent.flatMap(({ ref }) => ref ?? []))]);
  await updateJobs(
    db,
    queue,
    spent.map(({ n }) => n),
    { refOnRemote: false },
  );
}
