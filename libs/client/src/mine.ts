import type { RequestView } from '@landq/contracts';

/** Whether nothing more will happen to a request until its owner acts. `all` are the owner's latest requests. */
export function needsOwner(request: RequestView, all: RequestView[]): boolean {
  const { status, changes, retry, createdAt, waitsForPerson } = request;
  if (waitsForPerson) return true;
  if ((status !== 'rejected' && status !== 'error') || retry) return false;
  const nameOf = ({ ref, pull }: RequestView['changes'][number]): string => pull?.branch ?? ref;
  const names = changes.map(nameOf);
  return !all.some(
    (other) => other.createdAt > createdAt && other.changes.some((change) => names.includes(nameOf(change))),
  );
}

/** Puts the requests that need their owner first, and keeps the order otherwise. */
export const neediestFirst = (requests: RequestView[]): RequestView[] =>
  requests.toSorted((a, b) => Number(needsOwner(b, requests)) - Number(needsOwner(a, requests)));
