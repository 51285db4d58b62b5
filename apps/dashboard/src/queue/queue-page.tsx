import { type ReactNode, useDeferredValue } from 'react';
import { Link } from 'wouter';
import { SearchBox, useFilter } from '../components/search-box';
import { FINAL_STATUSES, useInFlight, useLiveQuery, useQueue } from '../data/queries';
import { Card, PageHead } from '../components/layout';
import { Sha } from '../components/links';
import { RequestRow } from '../components/request-row';
import { Loaded } from '../components/states';
import { ComingFreezes, FreezeAction } from './freezes';
import { Mine } from './mine';
import { PauseSwitch } from './pauses';
import { RedTargetNotice } from './target-health';
import { Line } from './line';
import { Slots } from './slots';
import { Summary } from './summary';

function RecentlyEnded(): ReactNode {
  const ended = useLiveQuery(['recently ended'], async (api) => {
    return (await api.requests({ status: FINAL_STATUSES, sort: 'ended', limit: 6 })).items;
  });
  return (
    <Card title="Lately" aside={<Link href="/history">All history</Link>}>
      <ul className="rows brief">
        {ended.data?.map((request) => (
          <RequestRow key={request.id} request={request} brief />
        ))}
      </ul>
      {ended.data?.length === 0 && <p className="none">No request has ended yet.</p>}
    </Card>
  );
}

export function QueuePage(): ReactNode {
  const inFlight = useInFlight();
  const filter = useDeferredValue(useFilter('search')[0]);
  return (
    <Loaded query={useQueue()}>
      {(queue) => (
        <>
          <PageHead
            title="Queue"
            about={
              <>
                Lands on {queue.target ? <code>{queue.target}</code> : 'the default branch'}
                {queue.tip && (
                  <>
                    , now at <Sha of={queue.tip} />
                  </>
                )}
              </>
            }
          >
            <SearchBox label="Filter requests" placeholder="Branch, scope or person" />
            <FreezeAction />
            <PauseSwitch pauses={queue.pauses} />
          </PageHead>
          <RedTargetNotice />
          <Mine />
          <Summary queue={queue} />
          <div className="columns">
            <div className="stack">
              <Loaded query={inFlight}>{(requests) => <Line requests={requests} filter={filter} />}</Loaded>
            </div>
            <div className="stack">
              <Slots />
              <ComingFreezes />
              <RecentlyEnded />
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}
