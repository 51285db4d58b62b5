import { ownRequests, type QueueClient } from '@landq/client';
import type { CallerView, RequestView } from '@landq/contracts';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { Card } from '../components/layout';
import { RequestRow } from '../components/request-row';
import { SHOW_MORE_STEP, ShowMore } from '../components/show-more';
import { useCurrentQueue } from '../data/current-queue';
import { useLiveQuery } from '../data/queries';

const LATEST = 6;

/** The requests that need a person, and then their latest. landq's own token is nobody in particular, so it has none. */
export async function requestsOf(api: QueueClient, { name, roles }: CallerView): Promise<RequestView[]> {
  const isPerson = roles !== undefined || name !== 'admin';
  return isPerson ? (await ownRequests(api, { author: name, limit: LATEST })).items : [];
}

export function Mine(): ReactNode {
  const { caller } = useCurrentQueue();
  const { name } = caller;
  const mine = useLiveQuery(['mine', name], (api) => requestsOf(api, caller)).data ?? [];
  const [shown, setShown] = useState(LATEST);
  if (mine.length === 0) return null;
  return (
    <Card
      title="Your changes"
      aside={<Link href={`/history?${new URLSearchParams({ author: name })}`}>All of yours</Link>}
    >
      <ul className="rows">
        {mine.slice(0, shown).map((request) => (
          <RequestRow key={request.id} request={request} needsYou={request.needsOwner} />
        ))}
      </ul>
      <ShowMore
        hidden={mine.length - shown}
        noun="request"
        onClick={() => setShown(shown + SHOW_MORE_STEP)}
      />
    </Card>
  );
}
