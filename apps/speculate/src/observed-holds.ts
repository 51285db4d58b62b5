import { isFailure } from '@landq/contracts';
import { EVERY_SCOPE } from '@landq/planner';
import { type Holds, isBare } from '@landq/queue';
import { type JobRow, type HoldRow, insertHold, liftHolds, type LockedQueue } from '@landq/storage';

type Cause = Pick<HoldRow, 'kind'> & Partial<Pick<HoldRow, 'reason' | 'allowPriority' | 'scopes'>>;

const keyOf = ({ kind, reason, allowPriority, scopes }: Cause): string =>
  JSON.stringify([kind, reason, allowPriority, scopes]);

/** Records the start and the end of the holds that nobody sets. Each change to them causes a plan, which calls this. */
export async function noteObservedHolds(
  { tx, queue, state, now }: LockedQueue,
  { freezes, observed }: Holds,
  liveJobs: JobRow[],
): Promise<void> {
  const present: Cause[] = [];
  for (const { weekly, reason, allowPriority } of freezes)
    if (weekly) present.push({ kind: 'weekly-freeze', reason, allowPriority });
  if (state.noVerdictNote !== null) present.push({ kind: 'outage' });
  for (const { name, scope, covers } of liveJobs.filter((job) => isBare(job) && isFailure(job.status)))
    present.push({ kind: 'red-target', scopes: name === null ? covers : [scope ?? EVERY_SCOPE] });

  const begun = new Map(present.map((cause) => [keyOf(cause), cause]));
  const ended = observed.filter((hold) => !begun.delete(keyOf(hold)));
  await liftHolds(tx, ended, now);
  for (const cause of begun.values())
    await insertHold(tx, { ...cause, queue, owner: 'landq', createdAt: now });
}
