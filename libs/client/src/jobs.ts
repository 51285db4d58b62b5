import type { JobView, PassedJob } from '@landq/contracts';
import { isFailure, jobLabel } from '@landq/contracts/plain';

const startOf = ({ startedAt, endedAt }: JobView): number =>
  Date.parse(startedAt ?? endedAt ?? '') || Number.MAX_SAFE_INTEGER;

/** Failed jobs come first, so that a long list cannot hide them. The rest are in the order in which they started. */
export const inTimeOrder = (jobs: JobView[]): JobView[] =>
  jobs.toSorted(
    (a, b) =>
      Number(isFailure(b.status)) - Number(isFailure(a.status)) ||
      startOf(a) - startOf(b) ||
      jobLabel(a).localeCompare(jobLabel(b), 'en', { numeric: true }),
  );

/** A receipt's jobs, under the number of the build that ran them. */
export const jobsByBuild = (jobs: PassedJob[]): [number, PassedJob[]][] =>
  [...new Set(jobs.map(({ build }) => build))].map((n) => [n, jobs.filter(({ build }) => build === n)]);

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const [size, unit] = bytes < 1024 ** 2 ? [bytes / 1024, 'KiB'] : [bytes / 1024 ** 2, 'MiB'];
  return `${size.toFixed(1)} ${unit}`;
}
