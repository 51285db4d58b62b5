import { LIMITS } from '@landq/contracts';
import type { z } from 'zod';
import { nearest } from './values';

type Jobs = Record<string, { needs?: string[]; shards?: number }>;

/** Returns jobs that each need the next, where the last is the first again. */
function findCircle(jobs: Jobs): string[] | undefined {
  const cleared = new Set<string>();
  function visit(name: string, path: string[]): string[] | undefined {
    if (path.includes(name)) return [...path.slice(path.indexOf(name)), name];
    if (cleared.has(name)) return undefined;
    for (const needed of jobs[name]?.needs ?? []) {
      const circle = visit(needed, [...path, name]);
      if (circle) return circle;
    }
    cleared.add(name);
    return undefined;
  }
  return Object.keys(jobs)
    .map((name) => visit(name, []))
    .find(Boolean);
}

/** Refuses a `jobs` that is empty, too large, or has a job that could never start. */
export function refuseUnrunnableJobs(jobs: Jobs, context: z.RefinementCtx): void {
  const refuse = (message: string, ...path: string[]): void =>
    context.addIssue({ code: 'custom', path, message });
  const names = Object.keys(jobs);
  const count = Object.values(jobs).reduce((sum, { shards = 1 }) => sum + shards, 0);
  if (count === 0) return refuse('needs at least one job');
  if (count > LIMITS.jobs)
    return refuse(`has ${count} jobs with its shards, and the limit is ${LIMITS.jobs}`);

  for (const [name, { needs = [] }] of Object.entries(jobs)) {
    const unknown = needs.find((needed) => !names.includes(needed));
    if (unknown)
      return refuse(`names no job "${unknown}"; did you mean "${nearest(unknown, names)}"?`, name, 'needs');
  }
  const circle = findCircle(jobs);
  if (circle)
    refuse(
      `makes a circle, so none of these could start: ${circle.join(' needs ')}`,
      String(circle[0]),
      'needs',
    );
}
