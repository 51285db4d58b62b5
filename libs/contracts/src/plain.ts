import type { JobName } from './jobs';

// The client imports these by themselves, since the dashboard's Content-Security-Policy forbids what zod does.

/** What the one job of a `command`, `checks` or `external` is called. */
export const ONLY_JOB = 'build';

/** Names a job for people, as `lint`, `test (web)` or `e2e (web, shard 2)`. */
export function jobLabel({ name, scope, shard }: JobName): string {
  const parts = [scope, shard && `shard ${shard}`].filter(Boolean);
  return parts.length > 0 ? `${name} (${parts.join(', ')})` : name;
}

/** Whether these jobs come from the key `jobs`. People see any other build as a whole. */
export const isSplit = (jobs: JobName[]): boolean => jobs.some((job) => jobLabel(job) !== ONLY_JOB);

export const isFailure = (status: string): boolean => status === 'failed' || status === 'timed-out';
