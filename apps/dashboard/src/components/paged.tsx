import type { Query, QueueClient } from '@landq/client';
import type { Page } from '@landq/contracts';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { useLiveQuery } from '../data/queries';
import { Loaded } from './states';

interface PagedProps<Item> {
  name: string;
  read: (api: QueueClient, page: Query) => Promise<Page<Item>>;
  ifEmpty: ReactNode;
  /** The words on the buttons that go back and on. */
  labels?: [string, string];
  children: (items: Item[]) => ReactNode;
}

/** Shows one page of a list at a time. The cursors that lead to it are in the address, so that Back returns to it. */
export function Paged<Item>({
  name,
  read,
  ifEmpty,
  labels = ['Newer', 'Older'],
  children,
}: PagedProps<Item>): ReactNode {
  const [search, setSearch] = useSearchParams();
  const cursors = search.get('page')?.split(',').filter(Boolean) ?? [];
  const cursor = cursors.at(-1);
  const setCursors = (next: string[]): void =>
    setSearch({ ...Object.fromEntries(search), page: next.join() });
  return (
    <Loaded query={useLiveQuery([name, cursor], (api) => read(api, { cursor }))}>
      {({ items, nextCursor }) => (
        <>
          {items.length > 0 ? children(items) : <div className="card">{ifEmpty}</div>}
          {(cursor ?? nextCursor) && (
            <div className="buttons">
              <button className="button" disabled={!cursor} onClick={() => setCursors(cursors.slice(0, -1))}>
                {labels[0]}
              </button>
              <button
                className="button"
                disabled={!nextCursor}
                onClick={() => setCursors([...cursors, String(nextCursor)])}
              >
                {labels[1]}
              </button>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
