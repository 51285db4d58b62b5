import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { LIMITS, type Page, UserError } from '@landq/contracts';
import type { PageRange } from '@landq/storage';
import type { Context, QueueContext } from '@landq/worker';
import type { FastifyBaseLogger, FastifyInstance } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';

export type Api = FastifyInstance<
  Server,
  IncomingMessage,
  ServerResponse,
  FastifyBaseLogger,
  ZodTypeProvider
>;
export type Routes = (api: Api, context: Context) => void | Promise<void>;

export const Whole = z.coerce.number('must be a whole number').int('must be a whole number').min(0);
export const InQueue = z.object({ queue: z.string() });
export const Numbered = InQueue.extend({ n: Whole });

export const Paging = z.object({
  limit: Whole.min(1).max(LIMITS.pageSize, `is over the limit of ${LIMITS.pageSize}`).default(50),
  cursor: Whole.optional().describe('The nextCursor of the page before'),
});

/** One or more of a set of words, with commas between them. Empty is the same as absent. */
export const wordsOf = <Word extends string>(
  word: z.ZodType<Word, string>,
): z.ZodType<Word[], string | undefined> =>
  z
    .string()
    .optional()
    .transform((text) => text?.split(',').filter(Boolean) ?? [])
    .pipe(z.array(word));

export const pageSchema = <Item>(item: z.ZodType<Item, Item>): z.ZodType<Page<Item>, Page<Item>> =>
  z.object({ items: z.array(item), nextCursor: z.string().nullable() });

/** Reads one page, newest first. The cursor is the key of the last row that the page before showed. */
export async function readPage<Row>(
  { limit, cursor }: z.infer<typeof Paging>,
  read: (range: PageRange) => Promise<Row[]>,
  keyOf: (row: Row) => number,
): Promise<Page<Row>> {
  // One extra row shows whether there is a next page.
  const rows = await read({ before: cursor || Number.MAX_SAFE_INTEGER, limit: limit + 1 });
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit), nextCursor: last ? String(keyOf(last)) : null };
}

export const byNumber = ({ n }: { n: number }): number => n;

export async function mapPage<Row, Item>(
  page: Page<Row>,
  view: (row: Row) => Item | Promise<Item>,
): Promise<Page<Item>> {
  return { ...page, items: await Promise.all(page.items.map((row) => view(row))) };
}

export function queueNamed({ queueContexts, retiredContexts }: Context, queue: string): QueueContext {
  const queueContext = [...queueContexts, ...retiredContexts].find((known) => known.queue === queue);
  if (queueContext) return queueContext;
  const known = queueContexts.map((other) => other.queue).join(', ');
  throw new UserError(
    'unknown-queue',
    `There is no queue named ${JSON.stringify(queue)}. The queues are: ${known}.`,
  );
}

declare module 'fastify' {
  interface FastifyRequest {
    /** The queue that the path names. Reading this throws if there is none of that name. */
    readonly queueContext: QueueContext;
  }
}

export function provideQueueContext(api: Api, context: Context): void {
  api.decorateRequest('queueContext', {
    getter() {
      return queueNamed(context, InQueue.parse(this.params).queue);
    },
  });
}

export function found<Row>(row: Row | undefined, what: string): Row {
  if (row === undefined) throw new UserError('not-found', `There is no ${what}.`);
  return row;
}

export const LogQuery = z.object({
  offset: z.coerce.number().int().default(0).describe('A byte; negative counts from the end'),
});
