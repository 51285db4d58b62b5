import { formatDuration } from '@landq/config';
import { HEARTBEAT_MS, type PostedOutcome } from '@landq/executor';
import { messageOf } from '@landq/faults';
import {
  deletePods,
  findPod,
  type JobIdentity,
  type PodRow,
  type StartedJob,
  updateRunningJob,
} from '@landq/storage';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { endIfOverdue, isOverdue } from '../deadline';
import { judgeOutcome } from '../execution';
import { finishJob, type JobOwner, type JobResult } from '../job';
import { noVerdict } from '../no-verdict';
import type { Watcher } from '../runner';
import { deleteJob, listPods, readState } from './cluster';
import { type Standing, standingOf } from './standing';

/** While a pod keeps calling, the cluster is not asked about it. */
const QUIET_MS = 2 * HEARTBEAT_MS;
/** A worker makes the Job after it has stored the pod, and may take this long. */
const CREATION_MS = 30_000;
/** A kubelet that works has removed a deleted pod after this long. */
const STOPPING_MS = 60_000;

/** The pods that this process has asked the cluster about in the last second. */
const asked = new LRUCache<string, true>({ max: 10_000, ttl: 1_000 });

function isTimeToAsk({ name }: PodRow): boolean {
  if (asked.has(name)) return false;
  asked.set(name, true);
  return true;
}

/** The job's token ends here, so a pod that outlives its Job stops at its next call. */
async function finish(owner: JobOwner, job: JobIdentity, result: JobResult): Promise<void> {
  await finishJob(owner, job, result);
  await deletePods(owner.queueContext.db, job.queue, [job.n]);
}

/** Deletes a job's Job, and ends the job. A result does not wait for a cluster that is down, which will delete the Job itself. */
export async function endPod(
  owner: JobOwner,
  job: JobIdentity,
  { namespace, name }: PodRow,
  result: JobResult,
  log: Logger,
): Promise<void> {
  await deleteJob({ namespace, name }).catch((error: unknown) =>
    log.warn({ err: error, name }, 'a Job is left for the cluster to delete'),
  );
  await finish(owner, job, result);
}

function judge(
  owner: JobOwner,
  job: StartedJob,
  pod: PodRow,
  { ending, tests }: PostedOutcome,
): Promise<JobResult> {
  const report = tests?.report && { ...tests.report, passes: new Set(tests.report.passes) };
  return judgeOutcome(owner, job, pod.assignment.task, { ending, tests: tests && { ...tests, report } });
}

/** The result of a pod that has sent none, if it is not worth waiting for. */
function resultOf({ kind, says }: Standing, pod: PodRow): JobResult | undefined {
  const silentMs = Date.now() - pod.heardAt;
  const quoted = says && `: ${says}`;
  // As with a command that is killed on a worker, it counts only if its repeat is killed too.
  if (kind === 'out of memory')
    return { status: 'failed', detail: `its pod ran out of memory${quoted}`, doubt: 'outside-cause' };
  if (kind === 'over' || (kind === 'missing' && (pod.claim || silentMs > CREATION_MS)))
    return noVerdict(`its pod ended with no result${quoted}`);
  if (silentMs <= pod.patienceMs) return undefined;
  const what = pod.claim ? 'was silent for' : 'did not start within';
  return noVerdict(`its pod ${what} ${formatDuration(pod.patienceMs)}${quoted}`);
}

async function watch(owner: JobOwner, job: StartedJob, log: Logger): Promise<void> {
  const { db } = owner.queueContext;
  const pod = await findPod(db, job);
  // A job with no pod was given to another system's CI before the config changed.
  if (!pod) return endIfOverdue(owner, job);
  const end = (result: JobResult): Promise<void> => endPod(owner, job, pod, result, log);
  if (pod.outcome) return end(await judge(owner, job, pod, pod.outcome));
  if (isOverdue(job)) return end(noVerdict('its pod ran past every time limit, and sent no result'));
  if ((pod.claim && Date.now() - pod.heardAt < QUIET_MS) || !isTimeToAsk(pod)) return;

  const standing = await readState({ namespace: pod.namespace, name: pod.name }).then(
    standingOf,
    (error: unknown): Standing => ({ kind: 'alive', says: messageOf(error) }),
  );
  // The pod may have called, with its result too, while the cluster was being asked.
  const latest = await findPod(db, job);
  if (!latest || latest.outcome || latest.heardAt !== pod.heardAt) return;
  const result = resultOf(standing, pod);
  if (result) return end(result);

  const quoted = standing.kind === 'alive' && standing.says ? `: ${standing.says}` : '';
  const detail = `waiting for its pod to ${pod.claim ? 'answer' : 'start'}${quoted}`;
  if (detail !== job.detail) await updateRunningJob(db, job, { detail });
}

/** The job keeps its slot until its pod has gone. One on a lost node never goes, so that wait has a limit. */
async function stop(owner: JobOwner, job: StartedJob): Promise<void> {
  const pod = await findPod(owner.queueContext.db, job);
  if (!pod) return endIfOverdue(owner, job);
  if (!isTimeToAsk(pod)) return;
  const address = { namespace: pod.namespace, name: pod.name };
  const isGone = await deleteJob(address)
    .then(() => listPods(address))
    .then(
      (pods) => pods.length === 0,
      () => false,
    );
  if (isGone || Date.now() - pod.heardAt > pod.patienceMs + STOPPING_MS)
    await finish(owner, job, { status: 'cancelled' });
}

/** Any replica can follow a pod, since all that is known of it is in MySQL and the cluster. */
export const podWatcher: Watcher = { usesForge: false, watch, stop };
