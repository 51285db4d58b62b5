import { inTimeOrder, isFailure, jobLabel } from '@landq/client';
import type { BuildView, JobView } from '@landq/contracts';
import { type ReactNode, useState } from 'react';
import { Link, useSearchParams } from 'wouter';
import { Card } from '../components/layout';
import { Badge } from '../components/status';
import { Elapsed } from '../components/time';
import { LogCard } from '../request/log-card';
import { Artifacts } from './artifacts';
import { JobTimeline } from './timeline';

interface JobsProps {
  kind: 'build' | 'validation';
  title: string;
  build: Pick<BuildView, 'id' | 'jobs' | 'createdAt'>;
  facts: ReactNode;
}

function ChosenJob({ kind, job }: Pick<JobsProps, 'kind'> & { job: JobView }): ReactNode {
  const { id, status, startedAt, endedAt, reusedFrom, detail, url } = job;
  return (
    <>
      <LogCard title={<bdi>{jobLabel(job)}</bdi>} owner={{ kind: 'job', id }} url={url}>
        <p className="build-facts">
          <Badge status={status} />
          {startedAt && <Elapsed from={startedAt} to={endedAt} />}
          <span>job {id}</span>
          {reusedFrom && (
            <Link href={`/${kind}s/${reusedFrom}`}>
              reused from {kind} {reusedFrom}
            </Link>
          )}
          {detail && (startedAt ?? !reusedFrom) && <bdi>{detail}</bdi>}
        </p>
      </LogCard>
      <Artifacts job={job} />
    </>
  );
}

/** A build's jobs, with the log and the artifacts of one of them. */
export function Jobs({ kind, title, build, facts }: JobsProps): ReactNode {
  const [search, setSearch] = useSearchParams();
  const [followed, setFollowed] = useState<number>();
  const jobs = inTimeOrder(build.jobs);
  // Only a failure or a click takes the page away from the log that somebody is reading.
  const shown =
    jobs.find(({ id }) => id === Number(search.get('job'))) ??
    jobs.find(({ status }) => isFailure(status)) ??
    jobs.find(({ id }) => id === followed) ??
    jobs.find(({ status }) => status === 'running') ??
    jobs[0];
  if (!shown) return null;
  if (shown.startedAt && shown.id !== followed) setFollowed(shown.id);

  const choose = (job: number): void =>
    setSearch({ ...Object.fromEntries(search), job: String(job) }, { replace: true });
  const passed = jobs.filter(({ status }) => status === 'passed').length;
  return (
    <>
      <Card title={title} aside={`${passed} of ${jobs.length} passed`}>
        {facts}
        <JobTimeline kind={kind} build={build} chosen={shown.id} onChoose={choose} />
      </Card>
      <ChosenJob key={shown.id} kind={kind} job={shown} />
    </>
  );
}
