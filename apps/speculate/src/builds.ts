import { type Decisions, EVERY_SCOPE, type Snapshot, type Start } from '@landq/planner';
import { cancelJob } from '@landq/queue';
import { type BuildPlan, jobCovering } from '@landq/runs';
import { findBuilds, getTry, type JobRow, type LockedQueue, type TryRow } from '@landq/storage';

function planOf(
  { batches, vouches, standing, jobs, reuses }: Start,
  snapshot: Snapshot,
  targetSha: string,
): BuildPlan {
  const { rules } = snapshot;
  const plans = jobs.map((job) => ({
    ...job,
    ...jobCovering(job.covers, rules),
    batches: [...job.batches],
    standing,
  }));
  const [first] = plans;
  // A target check and a second try are one job, which may test less than its change affects.
  const head =
    rules && standing === 'open' ? snapshot.batches.find(({ id }) => id === batches.at(-1)) : undefined;
  const covers = head?.scopes ?? (rules ? [first?.scope ?? EVERY_SCOPE] : (first?.covers ?? []));
  return {
    kind: 'build',
    targetSha,
    batches: [...batches],
    vouches,
    covers: [...covers],
    jobs: plans,
    reuses,
  };
}

/** A try's scopes, and so its jobs, are known only once its candidate has been made. */
function planOfTry({ n, request }: TryRow, targetSha: string): BuildPlan {
  const batches = request === null ? [] : [request];
  return { kind: 'build', targetSha, covers: [EVERY_SCOPE], tryN: n, batches, vouches: batches.length };
}

/** The builds that a plan starts. */
export async function buildPlansOf(
  { tx, queue }: LockedQueue,
  { start, startTries }: Decisions,
  snapshot: Snapshot,
  targetSha: string,
): Promise<BuildPlan[]> {
  const plans = start.map((build) => planOf(build, snapshot, targetSha));
  for (const n of startTries) plans.push(planOfTry(await getTry(tx, queue, n), targetSha));
  return plans;
}

/**
 * Cancels the waiting jobs whose candidate holds a change that has left the line, and returns whether there were any.
 * Their results would count, but a change that was cancelled or rejected should run no more.
 */
export async function dropJobsOfLeavers(
  locked: LockedQueue,
  { batches, target }: Snapshot,
  rows: JobRow[],
): Promise<boolean> {
  const waiting = rows.filter(({ status, tryN }) => status === 'waiting' && tryN === null);
  if (waiting.length === 0) return false;
  const builds = await findBuilds(
    locked.tx,
    locked.queue,
    waiting.map(({ build }) => build),
  );
  const stayed = new Set([...batches.map(({ id }) => id), ...target.moves.map(({ batch }) => batch)]);
  const dropped = waiting.filter(({ build }) => builds.get(build)?.batches.some((n) => !stayed.has(n)));
  for (const job of dropped) await cancelJob(locked, job);
  return dropped.length > 0;
}
