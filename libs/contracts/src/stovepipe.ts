import { defineTopic, intentId } from '@landq/platform-publish';
import { z } from 'zod';
import { QueueName } from './ids';

/** merge-signal, a forge's webhook → stovepipe: the target may have a new head. */
export const headMoved = defineTopic({
  name: 'stovepipe',
  payload: z.object({ queue: QueueName, cause: z.array(z.union([z.string(), z.number()])) }),
  intent: ({ queue, cause }) => intentId(queue, ...cause),
});

export interface VerdictEvent {
  type: 'verdict';
  sha: string;
  verdict: 'green' | 'red';
  note?: string;
}
