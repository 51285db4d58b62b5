import { conclude } from '@landq/contracts';
import { concludeRequest } from '@landq/queue';
import { requests, withQueueLockIn } from '@landq/storage';
import { defineController } from '@landq/worker';

export const giveFinalStatus = defineController(
  conclude,
  (tx, { queue, request: n }, { log, config }) =>
    withQueueLockIn(tx, queue, async (locked) => {
      const request = await requests.get(tx, queue, n);
      if (!(await concludeRequest(locked, request, config))) return;
      log.info({ status: request.status, reason: request.ending?.reason.kind }, 'a request ended');
    }),
  // More would only wait for the queue's lock, each holding a connection.
  { concurrency: 2 },
);
