import type { RequestView } from '@landq/contracts';
import { type ReactNode, useMemo, useState } from 'react';
import { SHOW_MORE_STEP, ShowMore } from '../components/show-more';
import { useActiveBuilds } from '../data/queries';
import { pluralize, refsOf, submitterOf } from '../format';
import { Card } from '../components/layout';
import { Scopes } from '../components/links';
import { RequestRow } from '../components/request-row';
import { Empty } from '../components/states';
import type { Status } from '../components/status';
import { type Lane, lanesOf } from './lanes';

const ROWS_AT_FIRST = 60;
const LANES_AT_FIRST = 20;

function LaneCard({ lane, rows, building }: { lane: Lane; rows: number; building: Set<string> }): ReactNode {
  const [extra, setExtra] = useState(0);
  const { scopes, requests } = lane;
  function statusOf({ id, status }: RequestView): Status {
    if (status !== 'speculating') return status;
    return building.has(id) ? 'building' : 'waiting';
  }
  return (
    <Card
      title={
        scopes.length > 0 ? (
          <span className="lane">
            Lane <Scopes of={scopes} />
          </span>
        ) : (
          'Arriving'
        )
      }
      aside={pluralize(requests.length, 'request')}
    >
      <ol className="rows rail">
        {requests.slice(0, rows + extra).map((request) => (
          <RequestRow key={request.id} request={request} status={statusOf(request)} />
        ))}
      </ol>
      <ShowMore
        hidden={requests.length - rows - extra}
        noun="request"
        onClick={() => setExtra(extra + SHOW_MORE_STEP)}
      />
    </Card>
  );
}

const searchedText = (request: RequestView): string =>
  [
    request.id,
    refsOf(request),
    submitterOf(request),
    request.scopes,
    request.changes.map(({ ref, sha, pull }) => [ref, sha, pull?.branch, pull?.author]),
  ]
    .join(' ')
    .toLowerCase();

export function Line({ requests, filter }: { requests: RequestView[]; filter: string }): ReactNode {
  const activeBuilds = useActiveBuilds().data;
  const building = new Set(
    activeBuilds?.flatMap(({ status, vouchesFor }) => (status === 'stopping' ? [] : vouchesFor)),
  );
  const [shown, setShown] = useState(LANES_AT_FIRST);
  const lanes = useMemo(() => {
    const words = filter.toLowerCase().split(/\s+/);
    const matches = (request: RequestView): boolean =>
      words.every((word) => searchedText(request).includes(word));
    return lanesOf(requests)
      .map((lane) => ({ ...lane, requests: lane.requests.filter(matches) }))
      .filter((lane) => lane.requests.length > 0);
  }, [requests, filter]);

  if (lanes.length === 0) {
    return (
      <div className="card">
        {requests.length > 0 ? (
          <Empty icon="search" title="No request in flight matches" />
        ) : (
          <Empty icon="inbox" title="Nothing is in flight">
            Submit a branch with <code>landq land BRANCH</code>
          </Empty>
        )}
      </div>
    );
  }
  const rows = Math.max(5, Math.floor(ROWS_AT_FIRST / lanes.length));
  return (
    <>
      {lanes.slice(0, shown).map((lane) => (
        <LaneCard key={lane.key} lane={lane} rows={rows} building={building} />
      ))}
      <ShowMore hidden={lanes.length - shown} noun="lane" onClick={() => setShown(shown + SHOW_MORE_STEP)} />
    </>
  );
}
