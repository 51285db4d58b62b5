import { z } from 'zod';
import { LIMITS } from './limits';

export const ActionKind = z.enum([
  'pause',
  'resume',
  'freeze',
  'unfreeze',
  'cancel',
  'retry',
  'bump',
  'revert',
  'quarantine',
  'lift-quarantine',
  'redrive',
  'reload',
  'pass',
  'dismiss',
]);
export type ActionKind = z.infer<typeof ActionKind>;

/** A cancel is `pending` while its request is being pushed, and `too-late` if the request ends in another way. */
export const ActionOutcome = z.enum(['done', 'pending', 'too-late']);
export type ActionOutcome = z.infer<typeof ActionOutcome>;

/** Why somebody does something, in their own words. */
export const Why = z
  .string()
  .max(LIMITS.pauseReasonLength, `is over the limit of ${LIMITS.pauseReasonLength} characters`);
export const WithReason = z.strictObject({ reason: Why.optional() }).nullish();

export const ActionView = z.object({
  id: z.number(),
  kind: ActionKind,
  actor: z.string(),
  at: z.string(),
  summary: z.string().describe('What was done, as in "paused the queue"'),
  outcome: ActionOutcome,
  reason: z.string().nullable(),
  request: z.string().nullable().describe('Null for an action on the whole queue'),
});
export type ActionView = z.infer<typeof ActionView>;

export const ActionEvent = z.object({
  type: z.literal('action'),
  kind: ActionKind,
  actor: z.string(),
  summary: z.string(),
  reason: z.string().optional(),
  request: z.string().optional(),
});
