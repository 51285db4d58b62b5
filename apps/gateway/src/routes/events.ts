import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { isoTime, type QueueEvent } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import { getQueue, listEventsAfter } from '@landq/storage';
import { type Context, follow } from '@landq/worker';
import { z } from 'zod';
import { type Routes, Whole } from '../route';

const AT_A_TIME = 500;
const KEEP_ALIVE_MS = 15_000;

/** The next events as the stream sends them, and the ID of the last. */
type ReadFrames = (queue: string, after: number) => Promise<{ text: string; last: number; hasMore: boolean }>;

/** The streams that one notification wakes share a read. It begins after they have all asked, so it is new for each. */
function sharedFrames({ db }: Context): ReadFrames {
  const planned = new Map<string, ReturnType<ReadFrames>>();
  async function read(key: string, queue: string, after: number): ReturnType<ReadFrames> {
    await setImmediate();
    planned.delete(key);
    const rows = await listEventsAfter(db, queue, after, AT_A_TIME);
    const frames = rows.map(({ seq, data, createdAt }) => {
      const event: QueueEvent = { ...data, id: seq, at: isoTime(createdAt) };
      return `id: ${seq}\ndata: ${JSON.stringify(event)}\n\n`;
    });
    return { text: frames.join(''), last: rows.at(-1)?.seq ?? after, hasMore: rows.length === AT_A_TIME };
  }
  return (queue, after) => {
    const key = `${queue} ${after}`;
    const frames = planned.get(key) ?? read(key, queue, after);
    planned.set(key, frames);
    return frames;
  };
}

/** Reads from the stored log at the client's pace, so a slow client costs no memory and misses nothing. */
async function stream(
  context: Context,
  readFrames: ReadFrames,
  queue: string,
  after: number,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  let last = after;
  let wroteAt = Date.now();
  async function write(text: string): Promise<void> {
    wroteAt = Date.now();
    if (!response.write(text)) await once(response, 'drain', { signal });
  }

  // It sends an ID with no event, so that a client that has seen none yet can still resume from here.
  await write(`retry: 1000\nid: ${last}\n\n`);
  const changes = follow(context, queue, signal);
  try {
    for (let more = false; more || !(await changes.next()).done;) {
      const frames = await readFrames(queue, last);
      if (frames.text) await write(frames.text);
      else if (Date.now() - wroteAt > KEEP_ALIVE_MS) await write(':\n\n');
      last = frames.last;
      more = frames.hasMore && !signal.aborted;
    }
  } finally {
    await changes.return(undefined);
  }
}

export const eventRoutes: Routes = (api, context) => {
  const open = new Set<AbortController>();
  const readFrames = sharedFrames(context);
  api.addHook('preClose', async () => open.forEach((client) => client.abort()));

  api.get('/v1/queues/:queue/events', {
    config: { role: 'read' },
    schema: {
      summary: 'Follow a queue as server-sent events, from now or from after an event',
      querystring: z.object({ after: Whole.optional() }),
      headers: z.looseObject({ 'last-event-id': Whole.optional() }),
    },
    async handler({ queueContext: { db, queue }, query, headers }, reply) {
      const after = headers['last-event-id'] ?? query.after ?? (await getQueue(db, queue)).lastEvent;

      const response = reply.hijack().raw;
      const client = new AbortController();
      open.add(client);
      response.on('close', () => client.abort());
      if (response.destroyed) client.abort();
      response.writeHead(200, {
        'content-type': 'text/event-stream',
        'cache-control': 'no-cache',
        'x-accel-buffering': 'no',
        connection: 'close',
      });
      await stream(context, readFrames, queue, after, response, client.signal).catch((error: unknown) =>
        context.log.debug({ queue, fault: messageOf(error) }, 'an event stream ended'),
      );
      open.delete(client);
      response.end();
    },
  });
};
