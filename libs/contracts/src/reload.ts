import { z } from 'zod';
import { Why } from './activity';

export const Reload = z.strictObject({
  text: z
    .string()
    .optional()
    .describe("The new config, which needs landq's own token; default: the gateway's file"),
  dryRun: z.boolean().optional().describe('Only say what would change'),
  digest: z
    .string()
    .optional()
    .describe('That of a dry run. The reload is refused if either config has changed since'),
  reason: Why.optional(),
});
export type Reload = z.infer<typeof Reload>;

export const ReloadView = z.object({
  applied: z.boolean(),
  version: z.number().describe('The version of the config that is in force now'),
  digest: z.string(),
  changes: z.array(z.string()).describe('The keys that differ, such as queues.main.buildBudget'),
  details: z
    .array(z.string())
    .describe('The same keys, with the old and the new value where those are safe to show'),
  voids: z.array(z.string()).describe('A sentence for each loss of builds, requests or turns'),
});
export type ReloadView = z.infer<typeof ReloadView>;
