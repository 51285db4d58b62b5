import { isSplit } from '@landq/client';
import type { BuildView, ValidationView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { PageHead } from '../components/layout';
import { Scopes, Sha } from '../components/links';
import { Loaded } from '../components/states';
import { Badge } from '../components/status';
import { Elapsed } from '../components/time';
import { useLiveQuery } from '../data/queries';
import { Artifacts } from '../jobs/artifacts';
import { Jobs } from '../jobs/jobs';
import { LogCard } from './log-card';

interface BuildCardsProps {
  kind: 'build' | 'validation';
  title: string;
  build: BuildView | ValidationView;
}

/** Shows a build or a validation: its jobs if it has several, and else its log. */
export function BuildCards({ kind, title, build }: BuildCardsProps): ReactNode {
  const { id, status, url, detail, headSha, scopes, endedAt, jobs } = build;
  const facts = (
    <p className="build-facts">
      <Badge status={status} />
      {'startedAt' in build && build.startedAt && <Elapsed from={build.startedAt} to={endedAt} />}
      {headSha && <Sha of={headSha} />}
      {scopes && <Scopes of={scopes} />}
      {detail && !isSplit(jobs) && <bdi>{detail}</bdi>}
    </p>
  );
  if (isSplit(jobs)) return <Jobs kind={kind} title={title} build={build} facts={facts} />;
  return (
    <>
      <LogCard title={title} owner={{ kind, id }} url={url}>
        {facts}
      </LogCard>
      {jobs[0] && <Artifacts job={jobs[0]} />}
    </>
  );
}

/** This page can also show a build of the bare target, which belongs to no request. */
export function BuildPage({ id }: { id: string }): ReactNode {
  return (
    <>
      <PageHead title={`Build ${id}`} />
      <Loaded query={useLiveQuery(['build', id], (api) => api.build(Number(id)))}>
        {(build) => <BuildCards kind="build" title={`Build ${id}`} build={build} />}
      </Loaded>
    </>
  );
}
