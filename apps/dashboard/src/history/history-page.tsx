import { type ReactNode, useDeferredValue } from 'react';
import { PageHead, SegmentedControl } from '../components/layout';
import { Paged } from '../components/paged';
import { RequestRow } from '../components/request-row';
import { SearchBox, useFilter } from '../components/search-box';
import { Empty } from '../components/states';
import { useCurrentQueue } from '../data/current-queue';
import { FINAL_STATUSES } from '../data/queries';

const STATUS_FILTERS = {
  All: '',
  Landed: 'landed',
  Rejected: 'rejected',
  Cancelled: 'cancelled',
  Error: 'error',
};

export function HistoryPage(): ReactNode {
  const { caller } = useCurrentQueue();
  const [status, setStatus] = useFilter('status');
  const [author, setAuthor] = useFilter('author');
  const search = useDeferredValue(useFilter('search')[0]);
  const people = {
    Everyone: '',
    Mine: caller.name,
    ...(author && author !== caller.name && { [`By ${author}`]: author }),
  };
  return (
    <>
      <PageHead title="History" about="Every request that has ended, latest first">
        <SearchBox label="Search history" placeholder="ID, branch or person" />
        <SegmentedControl label="Whose" options={people} value={author} onChange={setAuthor} />
        <SegmentedControl label="Final status" options={STATUS_FILTERS} value={status} onChange={setStatus} />
      </PageHead>
      <Paged
        name={JSON.stringify(['history', status, author, search])}
        read={(api, page) =>
          api.requests({ ...page, status: status || FINAL_STATUSES, author, search, sort: 'ended' })
        }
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
