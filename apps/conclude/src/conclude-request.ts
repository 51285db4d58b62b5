import { conclude } from '@landq/contracts';
import { concludeRequest } from '@landq/requests';
import { requests, withLine } from '@landq/storage';
import { defineController } from '@landq/worker';

export const giveFinalStatus = defineController(
  conclude,
  (tx, { queue, request: n }, { log, config }) =>
    withLine(tx, queue, async (line) => {
      const request = await requests.get(tx, queue, n);
      if (!(await concludeRequest(line, request, config))) return;
      log.info({ status: request.status, reason: request.ending?.reason.kind }, 'a request ended');
    }),
  // More would only wait for the queue's lock, each holding a connection.
  { concurrency: 2 },
);
