import type { Page, RequestView } from '@landq/contracts';
import type { Query } from './http';
import { allOf, type QueueClient } from './queue';

/** One page of a person's requests. The first page begins with all that need them, however old. */
export async function ownRequests(
  api: QueueClient,
  query: Query & { author: string },
): Promise<Page<RequestView>> {
  const [page, needy] = await Promise.all([
    api.requests(query),
    query.cursor ? [] : allOf((range) => api.requests({ ...query, ...range, needs: 'owner' })),
  ]);
  const others = page.items.filter(
    ({ id, needsOwner }) => !needy.some((other) => other.id === id) && !(query.cursor && needsOwner),
  );
  return { ...page, items: [...needy, ...others] };
}
