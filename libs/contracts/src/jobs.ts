import { z } from 'zod';
import { JobStatus } from './entities';

/** What the one job of a `command`, `checks` or `external` is called. */
export const ONLY_JOB = 'build';

export const JobName = z.object({
  name: z.string(),
  scope: z.string().nullable().describe('With `each: scope`, the one that it tests'),
  shard: z.number().nullable().describe('With `shards`, its number from 1'),
});
export type JobName = z.infer<typeof JobName>;

/** Names a job for people, as `lint`, `test (web)` or `e2e (web, shard 2)`. */
export function jobLabel({ name, scope, shard }: JobName): string {
  const parts = [scope, shard && `shard ${shard}`].filter(Boolean);
  return parts.length > 0 ? `${name} (${parts.join(', ')})` : name;
}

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

export const PassedJob = JobName.extend({
  id: z.number(),
  build: z.number().describe('The build that ran it'),
});
export type PassedJob = z.infer<typeof PassedJob>;
