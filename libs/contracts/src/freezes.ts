import { z } from 'zod';
import { Why } from './activity';
import { Priority, Time } from './values';

export const NewFreeze = z.strictObject({
  reason: Why.trim().min(1, 'must say why'),
  from: Time.optional().describe('Default: now'),
  until: Time.nullish().describe('Default: until it is lifted'),
  allowPriority: Priority.nullish().describe(
    'Requests of at least this priority may land; default: none may',
  ),
});
export type NewFreeze = z.infer<typeof NewFreeze>;

export const FreezeView = z.object({
  id: z.number().nullable().describe('Null for a weekly freeze, which only the config can change'),
  reason: z.string(),
  active: z.boolean(),
  from: z.string().describe('For a weekly freeze, the start of the present or the next one'),
  until: z.string().nullable(),
  allowPriority: z.number().nullable(),
  actor: z.string().nullable(),
  weekly: z.string().nullable().describe('As in "Fri 16:00 to Mon 08:00, Europe/Berlin"'),
});
export type FreezeView = z.infer<typeof FreezeView>;
