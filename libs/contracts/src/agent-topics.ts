import { defineTopic, intentId } from '@landq/platform-publish';
import { z } from 'zod';
import { agentId } from './agents';
import { FinalStatus } from './entities';
import { QueueName, requestId } from './ids';

const N = z.number().int().positive();

/** whoever opened a turn → agent */
export const turnOpened = defineTopic({
  name: 'agent-turn',
  payload: z.object({ queue: QueueName, agent: N, turn: N }),
  intent: ({ queue, agent, turn }) => intentId(agentId(queue, agent), 'turn', turn),
});

/** conclude → agent */
export const landResult = defineTopic({
  name: 'agent',
  payload: z.object({ queue: QueueName, request: N, status: FinalStatus }),
  intent: ({ queue, request, status }) => intentId(requestId(queue, request), 'agent', status),
});

/** forge → agent: a reviewer has asked for changes to an agent's pull request. */
export const changesRequested = defineTopic({
  name: 'agent-review',
  payload: z.object({ queue: QueueName, request: N, pull: N, review: N }),
  intent: ({ queue, request, review }) => intentId(requestId(queue, request), 'review', review),
});

/** any → agent: a try that an agent asked for has ended, or the early build of its request has failed. */
export const tryEnded = defineTopic({
  name: 'agent-try',
  payload: z.object({ queue: QueueName, try: N }),
  intent: ({ queue, try: n }) => intentId(queue, 'try', n, 'ended'),
});

/** The key of a notification is a queue's name on `events`, and on `turn` the ID of an agent whose owner has something to do. */
export const AGENT_CHANNELS = { events: 'agent-events', turn: 'agent-turn' } as const;
