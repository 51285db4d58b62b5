import { neediestFirst, needsOwner, type QueueClient } from '@landq/client';
import type { CallerView, RequestView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Card } from '../components/layout';
import { RequestRow } from '../components/request-row';
import { useCurrentQueue } from '../data/current-queue';
import { useLiveQuery } from '../data/queries';

const READ = 30;
const SHOWN = 6;

/** A person's latest requests. landq's own token is nobody in particular, so it has none. */
export async function ownRequests(api: QueueClient, { name, roles }: CallerView): Promise<RequestView[]> {
  const isPerson = roles !== undefined || name !== 'admin';
  return isPerson ? (await api.requests({ author: name, limit: READ })).items : [];
}

export function Mine(): ReactNode {
  const { caller } = useCurrentQueue();
  const { name } = caller;
  const mine = useLiveQuery(['mine', name], (api) => ownRequests(api, caller)).data ?? [];
  if (mine.length === 0) return null;
  return (
    <Card
      title="Your changes"
      aside={<Link href={`/history?${new URLSearchParams({ author: name })}`}>All of yours</Link>}
    >
      <ul className="rows">
        {neediestFirst(mine)
          .slice(0, SHOWN)
          .map((request) => (
            <RequestRow key={request.id} request={request} needsYou={needsOwner(request, mine)} />
          ))}
      </ul>
    </Card>
  );
}
