import { ownRequests, type QueueClient } from '@landq/client';
import type { CallerView, RequestView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { RequestRow } from '../components/request-row';
import { YourChanges } from '../components/your-changes';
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
  return (
    <YourChanges
      requests={mine}
      shownAtFirst={LATEST}
      rowOf={(request) => <RequestRow request={request} needsYou={request.needsOwner} />}
      aside={<Link href={`/history?${new URLSearchParams({ author: name })}`}>All of yours</Link>}
    />
  );
}
