import { defineTopic, intentId } from '@landq/platform-publish';
import { z } from 'zod';
import { QueueName, requestId } from './ids';

/** The name of landq's own commit status. */
export const OWN_CHECK = 'landq';

export const PullView = z.object({
  number: z.number(),
  url: z.string(),
  title: z.string(),
  author: z.string(),
  branch: z.string(),
  fork: z.boolean(),
});
export type PullView = z.infer<typeof PullView>;

/** gateway, conclude → forge: there is something to read on the forge, or to tell it. */
export const forgeDue = defineTopic({
  name: 'forge',
  payload: z.object({
    queue: QueueName,
    request: z.number().int().positive().optional(),
    cause: z.array(z.string()),
  }),
  intent: ({ queue, request, cause }) => intentId(request ? requestId(queue, request) : queue, ...cause),
});
