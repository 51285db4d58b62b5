import { z } from 'zod';
import { Why } from './activity';

/** The holds that let nothing land until they are lifted. A person sets a `pause`, and landq sets the others. */
export const PauseKind = z.enum(['pause', 'dead-letter', 'red-head', 'restore']);
export type PauseKind = z.infer<typeof PauseKind>;

export const PauseView = z.object({
  kind: PauseKind.describe("\"pause\" is a person's or a token's. The others are landq's own"),
  owner: z.string(),
  reason: z.string().nullable(),
  at: z.string(),
});
export type PauseView = z.infer<typeof PauseView>;

export const Resume = z
  .strictObject({
    reason: Why.optional(),
    owner: z
      .string()
      .min(1, 'must name whose pause to lift')
      .max(255)
      .optional()
      .describe("Lifts only this person's pause; default: the caller's, and landq's own"),
  })
  .nullish();
