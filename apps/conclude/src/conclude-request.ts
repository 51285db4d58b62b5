import { conclude } from '@landq/contracts';
import { concludeRequest } from '@landq/queue';
import { withQueueLockIn } from '@landq/storage';
import { defineController } from '@landq/worker';

export const giveFinalStatus = defineController(
  conclude,
  (tx, { queue, request: n }, { log, config }) =>
    withQueueLockIn(tx, queue, async (locked) => {
      const request = await concludeRequest(locked, n, config);
      if (request)
        log.info({ status: request.status, reason: request.ending.reason.kind }, 'a request ended');
    }),
  // More handlers would only wait for the queue's lock, and each would hold a connection.
  { concurrency: 2 },
);
