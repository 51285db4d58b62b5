import { neediestFirst, needsOwner } from '@landq/client';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Card } from '../components/layout';
import { RequestRow } from '../components/request-row';
import { useCurrentQueue } from '../data/current-queue';
import { useLiveQuery } from '../data/queries';

const READ = 30;
const SHOWN = 6;

/** A person's own changes. landq's own token is nobody in particular, so it has none. */
export function Mine(): ReactNode {
  const { name, roles } = useCurrentQueue().caller;
  const isPerson = roles !== undefined || name !== 'admin';
  const mine =
    useLiveQuery(['mine', name], async (api) =>
      isPerson ? (await api.requests({ author: name, limit: READ })).items : [],
    ).data ?? [];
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
