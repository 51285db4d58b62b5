import { z } from 'zod';

export const PermissionRequestView = z.object({
  id: z.string(),
  kind: z.string().describe("The Agent Client Protocol's kind of tool call, such as execute or edit"),
  title: z.string(),
  detail: z
    .string()
    .optional()
    .describe('The command, the diffs and the rest of the input. It is whole, except in activity'),
});
export type PermissionRequestView = z.infer<typeof PermissionRequestView>;

/** One thing that an agent did in a turn. A later item with the same ID replaces it. */
export const ActivityItem = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('tool_call'),
    id: z.string(),
    kind: z.string(),
    title: z.string(),
    status: z
      .string()
      .describe('pending, in_progress, completed or failed; cancelled if its turn ended first'),
    input: z.string().optional(),
    output: z.string().optional(),
    diffs: z.array(z.object({ path: z.string(), patch: z.string() })).optional(),
    omittedFiles: z.number().optional().describe('How many changed files are left out of `diffs`'),
  }),
  z.object({
    type: z.literal('plan'),
    id: z.string(),
    entries: z.array(z.object({ content: z.string(), status: z.string() })),
    omittedEntries: z.number().optional(),
  }),
  PermissionRequestView.extend({
    type: z.literal('permission'),
    answer: z.enum(['pending', 'allowed', 'refused']),
    by: z
      .string()
      .optional()
      .describe('A person, "the config", "a timeout", "the end of its turn", or landq with its reason'),
  }),
  z.object({
    type: z.literal('omitted'),
    id: z.string(),
    count: z.number().describe('The items past the limit'),
  }),
]);
export type ActivityItem = z.infer<typeof ActivityItem>;
