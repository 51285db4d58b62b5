import { z } from 'zod';
import { JobStatus } from './entities';

export const JobName = z.object({
  name: z.string(),
  scope: z.string().nullable().describe('With `each: scope`, the one that it tests'),
  shard: z.number().nullable().describe('With `shards`, its number from 1'),
});
export type JobName = z.infer<typeof JobName>;

export const JobView = JobName.extend({
  id: z.number(),
  status: JobStatus,
  reusedFrom: z.number().nullable().describe('The earlier build that runs or ran it, on the same content'),
  url: z.string().nullable(),
  detail: z.string().nullable(),
  createdAt: z.string(),
  startedAt: z.string().nullable(),
  endedAt: z.string().nullable(),
});
export type JobView = z.infer<typeof JobView>;

export const SlotView = JobView.extend({
  build: z.number().describe('The build that started it'),
  requests: z.array(z.string()).describe("What that build's candidate adds to the target"),
  try: z.number().optional(),
});
export type SlotView = z.infer<typeof SlotView>;

export const ArtifactView = z.object({
  path: z.string().describe('Its path in the checkout'),
  size: z.number().describe('In bytes'),
});
export type ArtifactView = z.infer<typeof ArtifactView>;

export const PassedJob = JobName.extend({
  id: z.number(),
  build: z.number().describe('The build that ran it'),
  url: z
    .string()
    .optional()
    .describe("Its page on outside CI, which may be that of a pull request's own check"),
});
export type PassedJob = z.infer<typeof PassedJob>;
