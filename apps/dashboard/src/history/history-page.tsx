import { type ReactNode, useState } from 'react';
import { ENDED } from '../data/queries';
import { Choice, PageHead } from '../parts/layout';
import { Paged } from '../parts/paged';
import { RequestRow } from '../parts/request-row';
import { Empty } from '../parts/states';

const ENDINGS = {
  All: ENDED,
  Landed: 'landed',
  Rejected: 'rejected',
  Cancelled: 'cancelled',
  Error: 'error',
};

export function HistoryPage(): ReactNode {
  const [status, setStatus] = useState(ENDED);
  return (
    <>
      <PageHead title="History" about="Every request that has ended, newest first">
        <Choice label="Final status" options={ENDINGS} value={status} onChange={setStatus} />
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
