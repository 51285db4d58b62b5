import { indexRowsOf } from '@landq/queue';
import { insertRequestTerms, listUnindexedRequests, markRequestsIndexed } from '@landq/storage';
import { queueTimer } from '@landq/worker';

const AT_A_TIME = 500;
const LOOK_MS = 10 * 60_000;

/** A request is indexed for search when it ends. This adds those that ended under an older landq. */
export const indexOldRequests = queueTimer(
  'indexing old requests',
  LOOK_MS,
  async ({ db, queue }, { stopping }) => {
    while (!stopping.aborted) {
      const requests = await listUnindexedRequests(db, queue, AT_A_TIME);
      if (requests.length === 0) return;
      await insertRequestTerms(db, requests.flatMap(indexRowsOf));
      await markRequestsIndexed(
        db,
        queue,
        requests.map(({ n }) => n),
      );
    }
  },
);
