import { type ReactNode, useState } from 'react';
import { FINAL_STATUSES } from '../data/queries';
import { SegmentedControl, PageHead } from '../components/layout';
import { Paged } from '../components/paged';
import { RequestRow } from '../components/request-row';
import { Empty } from '../components/states';

const STATUS_FILTERS = {
  All: FINAL_STATUSES,
  Landed: 'landed',
  Rejected: 'rejected',
  Cancelled: 'cancelled',
  Error: 'error',
};

export function HistoryPage(): ReactNode {
  const [status, setStatus] = useState(FINAL_STATUSES);
  return (
    <>
      <PageHead title="History" about="Every request that has ended, newest first">
        <SegmentedControl label="Final status" options={STATUS_FILTERS} value={status} onChange={setStatus} />
      </PageHead>
      <Paged
        key={status}
        name={status}
        read={(api, page) => api.requests({ ...page, status })}
        ifEmpty={<Empty icon="inbox" title="No such request has ended yet" />}
      >
        {(requests) => (
          <ul className="card rows">
            {requests.map((request) => (
              <RequestRow key={request.id} request={request} />
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}
