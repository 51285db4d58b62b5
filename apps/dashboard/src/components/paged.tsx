import type { Query, QueueClient } from '@landq/client';
import type { Page } from '@landq/contracts';
import { type ReactNode, useState } from 'react';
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

/** Shows one page of a list at a time. */
export function Paged<Item>({
  name,
  read,
  ifEmpty,
  labels = ['Newer', 'Older'],
  children,
}: PagedProps<Item>): ReactNode {
  const [cursors, setCursors] = useState<string[]>([]);
  const cursor = cursors.at(-1);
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
