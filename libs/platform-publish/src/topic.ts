import type { z } from 'zod';
import type { IntentId } from './intent-id';

/** Every payload names its queue, which is the partition that IDs are unique in. */
export interface Partitioned {
  queue: string;
}

export interface Topic<Payload extends Partitioned> {
  name: string;
  payload: z.ZodType<Payload>;
  intent(payload: Payload): IntentId;
}

export const defineTopic = <Payload extends Partitioned>(topic: Topic<Payload>): Topic<Payload> => topic;
