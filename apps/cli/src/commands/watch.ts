import { allOf } from '@landq/client';
import type { Command } from 'commander';
import { awaitRequest } from '../await-request';
import { clientCommand, type ClientOptions, connectQueue, connectRequest } from '../connect';
import { colourStatus, describeEvent, refsOf, summaryOf, table } from '../terminal';

async function watchQueue(options: ClientOptions): Promise<void> {
  const client = await connectQueue(options);
  const { name, inFlight, paused, lastEventId } = await client.read();
  if (!options.json) {
    console.log(`Watching ${name}: ${inFlight} in flight${paused ? ', paused' : ''}.`);
    const inFlightRequests = await allOf((query) =>
      client.requests({ ...query, status: 'accepted,speculating,landing' }),
    );
    const rows = inFlightRequests
      .toReversed()
      .map((request) => [request.id, colourStatus(request.status), refsOf(request), summaryOf(request)]);
    if (rows.length > 0) console.log(table(rows));
  }

  let disconnected = false;
  function onConnection(fault?: Error): void {
    if (fault && !disconnected) console.error('landq is away; trying again.');
    disconnected = Boolean(fault);
  }
  for await (const event of client.events(lastEventId, { onConnection })) {
    console.log(options.json ? JSON.stringify(event) : describeEvent(event));
  }
}

export function addWatch(program: Command): void {
  clientCommand(
    program,
    'watch [id]',
    'follow a queue live, or one request until it ends',
    'landq watch',
    'landq watch main/12',
  ).action(async (id: string | undefined, options: ClientOptions) =>
    id === undefined ? watchQueue(options) : awaitRequest(...(await connectRequest(id, options)), options),
  );
}
