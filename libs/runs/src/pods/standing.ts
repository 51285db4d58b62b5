import type { V1Pod } from '@kubernetes/client-node';
import { JOB_CONTAINER } from '@landq/config';
import type { JobState } from './cluster';

/** How a Job that has sent no result stands. `says` quotes the cluster, and is empty if that has nothing to say. */
export interface Standing {
  kind: 'alive' | 'missing' | 'over' | 'out of memory';
  says: string;
}

interface Cause {
  reason?: string;
  message?: string;
}

/** A container's message is the end of its output, so the end is what is kept. */
const quote = ({ reason, message }: Cause = {}): string =>
  [reason, message?.trim().slice(-600)].filter(Boolean).join(': ');

/** The kubelet gives these reasons to every container that has yet to start. */
const ORDINARY_WAITS = ['ContainerCreating', 'PodInitializing'];

function standingOfPod({ metadata, status = {} }: V1Pod): Standing {
  const { conditions = [], containerStatuses = [], initContainerStatuses = [] } = status;
  const condition = (type: string, value: string): Cause | undefined =>
    conditions.find((each) => each.type === type && each.status === value);
  const disruption = condition('DisruptionTarget', 'True');
  if (disruption) return { kind: 'over', says: quote(disruption) };
  if (status.phase === 'Failed' && status.reason) return { kind: 'over', says: quote(status) };
  if (metadata?.deletionTimestamp) return { kind: 'over', says: 'it was deleted' };

  const own = containerStatuses.find(({ name }) => name === JOB_CONTAINER)?.state?.terminated;
  if (own?.reason === 'OOMKilled') return { kind: 'out of memory', says: own.reason };
  if (own || status.phase === 'Failed') {
    const failed = initContainerStatuses
      .map(({ state }) => state?.terminated)
      .find((ended) => ended?.exitCode);
    return { kind: 'over', says: quote(own ?? failed) };
  }

  const waiting = [...initContainerStatuses, ...containerStatuses]
    .map(({ state }) => state?.waiting)
    .find((wait) => wait && !ORDINARY_WAITS.includes(String(wait.reason)));
  const unready = status.phase === 'Pending' ? undefined : condition('Ready', 'False');
  return { kind: 'alive', says: quote(waiting ?? condition('PodScheduled', 'False') ?? unready) };
}

export function standingOf({ pods: [pod], job, warning = '' }: JobState): Standing {
  if (pod) return standingOfPod(pod);
  if (!job) return { kind: 'missing', says: 'its Job is not there' };
  const failure = job.status?.conditions?.find(({ type }) => type === 'Failed' || type === 'FailureTarget');
  if (failure) return { kind: 'over', says: quote(failure) };
  return { kind: 'alive', says: warning };
}
