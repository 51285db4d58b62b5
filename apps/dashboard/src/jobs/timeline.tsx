import { inTimeOrder, jobLabel } from '@landq/client';
import type { BuildView, JobView } from '@landq/contracts';
import { type ReactNode, useEffect, useRef } from 'react';
import { statusLabel, StatusIcon, toneOf } from '../components/status';
import { Elapsed, useNow } from '../components/time';

interface TimelineProps {
  kind: 'build' | 'validation';
  build: Pick<BuildView, 'jobs' | 'createdAt'>;
  chosen: number;
  onChoose: (job: number) => void;
}

/** Each job is a bar on one axis, which runs from the making of the build to the end of its last job. */
export function JobTimeline({
  kind,
  build: { jobs, createdAt },
  chosen,
  onChoose,
}: TimelineProps): ReactNode {
  const list = useRef<HTMLOListElement>(null);
  // The chosen job may be far down a long list. `scrollIntoView` would move the page as well.
  useEffect(() => {
    const row = list.current?.querySelector<HTMLElement>('[aria-pressed="true"]');
    if (!list.current || !row) return;
    const { scrollTop, clientHeight } = list.current;
    if (row.offsetTop < scrollTop || row.offsetTop >= scrollTop + clientHeight)
      list.current.scrollTop = row.offsetTop - clientHeight / 2;
  }, [chosen]);

  const now = useNow();
  const endOf = ({ endedAt }: JobView): number => (endedAt ? Date.parse(endedAt) : now);
  const from = Date.parse(createdAt);
  const to = Math.max(from + 1, ...jobs.filter(({ startedAt }) => startedAt).map(endOf));
  const share = (ms: number): string => `${(100 * Math.max(0, ms)) / (to - from)}%`;

  function barOf(job: JobView): ReactNode {
    if (!job.startedAt || endOf(job) <= from) return null;
    const start = Math.min(to, Math.max(from, Date.parse(job.startedAt)));
    return <i style={{ left: share(start - from), width: share(endOf(job) - start) }} />;
  }

  return (
    <ol ref={list} className="jobs" aria-label="Jobs">
      {inTimeOrder(jobs).map((job) => (
        <li key={job.id}>
          <button
            className={toneOf(job.status)}
            aria-pressed={job.id === chosen}
            onClick={() => onChoose(job.id)}
          >
            <StatusIcon status={job.status} />
            <bdi title={jobLabel(job)}>{jobLabel(job)}</bdi>
            <span className="job-track">
              {barOf(job)}
              {job.reusedFrom && (
                <small>
                  from {kind} {job.reusedFrom}
                </small>
              )}
            </span>
            <small>
              {job.startedAt ? <Elapsed from={job.startedAt} to={job.endedAt} /> : statusLabel(job.status)}
            </small>
          </button>
        </li>
      ))}
    </ol>
  );
}
