import { defineTopic, intentId } from '@landq/platform-publish';
import { z } from 'zod';
import { batchId, buildId, landingId, QueueName, requestId } from './ids';

const N = z.number().int().positive();
const Cause = z.array(z.union([z.string(), z.number()]));

/** gateway → batch */
export const requestAccepted = defineTopic({
  name: 'batch',
  payload: z.object({ queue: QueueName, request: N, cause: Cause }),
  intent: ({ queue, request, cause }) => intentId(requestId(queue, request), ...cause),
});

/** anyone → speculate: something happened to a batch, or without one to the queue. */
export const replan = defineTopic({
  name: 'speculate',
  payload: z.object({ queue: QueueName, batch: N.optional(), cause: Cause }),
  intent: ({ queue, batch, cause }) => intentId(batch ? batchId(queue, batch) : queue, ...cause),
});

/** speculate → build: a new build, or a job that has waited and now has a slot. */
export const buildPlanned = defineTopic({
  name: 'build',
  payload: z.object({ queue: QueueName, build: N, job: N.optional() }),
  intent: ({ queue, build, job }) => intentId(buildId(queue, build), ...(job ? ['job', job] : [])),
});

/** speculate → runway. `batch` is the landing's first. */
export const landingDispatched = defineTopic({
  name: 'runway',
  payload: z.object({ queue: QueueName, landing: N, batch: N, cause: Cause }),
  intent: ({ queue, batch, cause }) => intentId(batchId(queue, batch), ...cause),
});

/** runway → merge-signal */
export const landingFinished = defineTopic({
  name: 'merge-signal',
  payload: z.object({ queue: QueueName, landing: N }),
  intent: ({ queue, landing }) => intentId(landingId(queue, landing), 'finished'),
});

/** whoever decided how a request ends → conclude */
export const conclude = defineTopic({
  name: 'conclude',
  payload: z.object({ queue: QueueName, request: N, cause: Cause }),
  intent: ({ queue, request, cause }) => intentId(batchId(queue, request), ...cause),
});

/** The topics on which a fault holds up requests. */
export const PIPELINE = [requestAccepted, replan, buildPlanned, landingDispatched, landingFinished, conclude];

/** The key of a notification is a queue's name on `events`, and a job's ID on `jobStopping`. It is empty on `config`. */
export const CHANNELS = { events: 'events', jobStopping: 'job-stopping', config: 'config' } as const;

/** conclude → conclude: a revert has ended, so the branch that landq made for it can go. */
export const branchSpent = defineTopic({
  name: 'spent-branch',
  payload: z.object({ queue: QueueName, request: N, ref: z.string() }),
  intent: ({ queue, request }) => intentId(requestId(queue, request), 'spent-branch'),
});
