import { z } from 'zod';

export const PermissionRequestView = z.object({
  id: z.string(),
  kind: z.string().describe("The Agent Client Protocol's kind of tool call, such as execute or edit"),
  title: z.string(),
  detail: z.string().optional().describe('The command, the diff or the input that would be used'),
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
  }),
  z.object({
    type: z.literal('plan'),
    id: z.string(),
    entries: z.array(z.object({ content: z.string(), status: z.string() })),
  }),
  PermissionRequestView.extend({
    type: z.literal('permission'),
    answer: z.enum(['pending', 'allowed', 'refused']),
    by: z.string().optional().describe('A person, "the config", "a timeout" or "the end of its turn"'),
  }),
  z.object({
    type: z.literal('omitted'),
    id: z.string(),
    count: z.number().describe('The items past the limit'),
  }),
]);
export type ActivityItem = z.infer<typeof ActivityItem>;
