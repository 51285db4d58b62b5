import { holdsSlot, type Purpose } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { readyAmong, releaseJobs, stopJobsOf, withJobs } from '@landq/runs';
import {
  type BuildRow,
  listBuildsOfCommits,
  listLiveJobs,
  listOpenBuilds,
  type LockedQueue,
} from '@landq/storage';
import type { LockedStovepipe } from './locked';

/** A build of one of the target's commits. */
export type ValidationRow = BuildRow & { commitN: number; purpose: Purpose };

export function asValidation(build: BuildRow): ValidationRow {
  const { n, commitN, purpose } = build;
  if (commitN === null || purpose === null) throw new Error(`build ${n} is no validation`);
  return { ...build, commitN, purpose };
}

/** The validations of the commits from number `from` up to `to`, oldest first. */
export const listValidations = async (
  db: Sql,
  queue: string,
  from: number,
  to?: number,
): Promise<ValidationRow[]> => (await listBuildsOfCommits(db, queue, from, to)).map(asValidation);

/** Gives free slots to the jobs that wait for one, and returns how many are then left for new validations. */
export async function fillSlots({ locked, config: { verify } }: LockedStovepipe): Promise<number> {
  const { tx, queue } = locked;
  const live = await listLiveJobs(tx, queue, 'validation');
  const open = await listOpenBuilds(tx, 'validation', queue);
  const free = verify.buildBudget - live.filter(({ status }) => holdsSlot(status)).length;
  const ready = (await withJobs(tx, open)).flatMap(({ jobs }) => readyAmong(jobs, verify));
  await releaseJobs(locked, ready.slice(0, Math.max(0, free)));
  // A validation that has no jobs yet will soon want a slot.
  return free - ready.length - open.filter(({ jobs }) => jobs.length === 0).length;
}

export async function cancelOpenValidations(locked: LockedQueue): Promise<void> {
  for (const validation of await listOpenBuilds(locked.tx, 'validation', locked.queue))
    await stopJobsOf(locked, validation);
}
