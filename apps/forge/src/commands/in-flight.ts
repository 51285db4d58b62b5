import type { ForgeContext } from '@landq/queue';
import { findLinkedRequests, listUnsettledRequestPulls, type RequestRow } from '@landq/storage';

/** A pull request's requests that are in flight, or whose ending the forge has not been told yet. */
export async function unsettledRequestsOf({ db, queue }: ForgeContext, pull: number): Promise<RequestRow[]> {
  const links = (await listUnsettledRequestPulls(db, queue)).filter((link) => link.pull === pull);
  return findLinkedRequests(db, queue, links);
}

export const inFlight = async (queueContext: ForgeContext, pull: number): Promise<RequestRow[]> =>
  (await unsettledRequestsOf(queueContext, pull)).filter(({ ending }) => !ending);
