import { conclude } from '@landq/contracts';
import { finishRequest, requests, withLine } from '@landq/storage';
import { defineController } from '@landq/worker';

export const concludeRequest = defineController(
  conclude,
  (tx, { queue, request: n }, { log }) =>
    withLine(tx, queue, async (line) => {
      const request = await requests.get(tx, queue, n);
      if (!(await finishRequest(line, request))) return;
      log.info({ status: request.status, reason: request.ending?.reason.kind }, 'a request ended');
    }),
  // More would only wait for the queue's lock, each holding a connection.
  { concurrency: 2 },
);
