import { isSplit } from '@landq/client';
import type { BuildView, RequestView } from '@landq/contracts';
import { type ReactNode, useState } from 'react';
import { Link, useSearchParams } from 'wouter';
import { Card, Notice, PageHead } from '../components/layout';
import { PullLink } from '../components/links';
import { Loaded } from '../components/states';
import { Badge, toneOf } from '../components/status';
import { Ago, Elapsed, Expected } from '../components/time';
import { useLiveQuery } from '../data/queries';
import { refsOf, submitterOf, withLocalTimes } from '../format';
import { WaitedCard } from '../insights/waits';
import { FailedTests } from '../tests/failed-tests';
import { BuildCards } from './build-log';
import { decidedBy, Paths } from './paths';
import { RequestActions } from './request-actions';
import { Details, LaterActions, ReceiptCard, Timeline } from './request-facts';

function StatusBanner({ request }: { request: RequestView }): ReactNode {
  const { status, waitingOn, reason, expectedAt, createdAt, endedAt } = request;
  const [sentence, ...rest] = (waitingOn ? withLocalTimes(waitingOn) : (reason?.message ?? '')).split('\n');
  const more = rest.join('\n').trim();
  return (
    <div className={`standing ${toneOf(status)}`}>
      <Badge status={status} />
      <div>
        <p role="status">{sentence}</p>
        {/* After a failed build the rest is its failed tests or the end of its log, which are shown below. */}
        {more && !reason?.kind.startsWith('build-') && <p className="as-written">{more}</p>}
      </div>
      {expectedAt && (
        <span>
          lands <Expected at={expectedAt} isGuess={request.expectedIsGuess} />
        </span>
      )}
      {endedAt && (
        <span>
          took <Elapsed from={createdAt} to={endedAt} />
        </span>
      )}
    </div>
  );
}

function Builds({ request, builds }: { request: RequestView; builds: BuildView[] }): ReactNode {
  const [search, setSearch] = useSearchParams();
  const [followed, setFollowed] = useState<number>();
  const buildWithId = (id: unknown): BuildView | undefined => builds.find((build) => build.id === Number(id));
  // Keep showing the same build while it can still decide the request, so that the log does not switch.
  const shown =
    buildWithId(search.get('build')) ??
    // The latest of the builds that vouched lists the jobs of the earlier ones too.
    builds.findLast((build) => isSplit(build.jobs) && decidedBy(request, build)) ??
    builds.find((build) => decidedBy(request, build)) ??
    builds.find(({ id, inPlay }) => inPlay && id === followed) ??
    builds.find(({ inPlay }) => inPlay) ??
    builds.at(-1);
  if (shown?.id !== followed) setFollowed(shown?.id);

  return (
    <>
      <Card title="Paths" aside="Guesses at what lands before it">
        <Paths
          request={request}
          builds={builds}
          chosen={shown?.id}
          onChoose={(id) => setSearch({ build: String(id) }, { replace: true })}
        />
      </Card>
      {shown && <BuildCards key={shown.id} kind="build" title={`Build ${shown.id}`} build={shown} />}
    </>
  );
}

export function RequestPage({ n }: { n: string }): ReactNode {
  const query = useLiveQuery(['request', n], async (api) => {
    const [request, builds] = await Promise.all([api.request(n), api.buildsFor(n)]);
    return { request, builds: builds.reverse() };
  });
  return (
    <Loaded query={query}>
      {({ request, builds }) => (
        <>
          <PageHead
            title={`${request.id} ${refsOf(request)}`}
            heading={
              <>
                <span className="number">{request.id}</span> <bdi>{refsOf(request)}</bdi>
              </>
            }
            about={
              <>
                Submitted by {submitterOf(request)} <Ago at={request.createdAt} />
              </>
            }
          >
            {request.changes.length === 1 && <PullLink pull={request.changes[0]?.pull} />}
            <RequestActions request={request} />
          </PageHead>
          <StatusBanner request={request} />
          {request.brokeTarget && (
            <Notice tone="tone-bad" icon="alert">
              <strong>It broke the target.</strong> It was the first commit to fail validation (
              <Link href={`/validations/${request.brokeTarget.validation}`}>see its log</Link>).
            </Notice>
          )}
          {request.reason?.tests && <FailedTests tests={request.reason.tests} />}
          <div className="columns">
            <div className="stack">
              <Builds request={request} builds={builds} />
            </div>
            <div className="stack">
              <Timeline request={request} />
              {request.endedAt && <LaterActions id={request.id} after={request.endedAt} />}
              {request.waited && <WaitedCard title="Where its time went" waited={request.waited} />}
              {request.receipt && <ReceiptCard receipt={request.receipt} id={request.id} />}
              <Details request={request} />
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}
