import { setTimeout as delay } from 'node:timers/promises';
import type { NamedLock } from '@landq/database';
import { countSlotsInUse, type JobIdentity, updateRunningJob } from '@landq/storage';
import { sandboxSupport, takeTurn, type Workspace } from '@landq/sandbox';
import type { Lease } from './lease';
import type { JobOwner, JobResult } from './job';

const RETRY_MS = 100;

/** What a job that holds a lease is waiting for. It is stored as the job's `detail`, which `waitingOn` quotes. */
export class JobWait {
  private said: string | null = null;

  constructor(
    readonly owner: JobOwner,
    readonly job: JobIdentity,
    readonly lease: Lease,
  ) {}

  say = async (what: string | null): Promise<void> => {
    if (what !== this.said) await this.store({ detail: what && `waiting for ${what}` });
    this.said = what;
  };

  /** If the job has waited, its time is counted from now. */
  async begin(): Promise<void> {
    if (this.said !== null) await this.store({ detail: null, startedAt: Date.now() });
    this.said = null;
  }

  private store(changes: { detail: string | null; startedAt?: number }): Promise<void> {
    const { owner, job, lease } = this;
    return lease.retryWhileHeld(() => updateRunningJob(owner.queueContext.db, job, changes));
  }
}

/** There are as many locks as stored jobs that hold a slot, so one is free unless a job is not stored. */
async function trySlots({ kind, queueContext }: JobOwner, n: number): Promise<NamedLock | undefined> {
  const { db, queue } = queueContext;
  const slots = await countSlotsInUse(db, kind, queue);
  for (let tried = 0; tried < slots; tried++) {
    // Jobs that start together have different numbers, so they begin at different locks.
    const lock = await db.tryLock(`${queue}/${kind}/${(n + tried) % slots}`);
    if (lock) return lock;
  }
  return undefined;
}

/** A restore from a backup erases the rows of running commands, but not their locks, so these keep the budget. */
async function lockSlot({ owner, job, lease, say }: JobWait): Promise<NamedLock | undefined> {
  for (; !lease.signal.aborted; await delay(RETRY_MS)) {
    const lock = await lease.retryWhileHeld(() => trySlots(owner, job.n));
    if (lock) return lock;
    await say('an earlier run to stop');
  }
  return undefined;
}

/** Commands that share the machine's loopback could test each other's servers, so they take turns. */
async function waitForTurn(
  { owner, job, lease, say }: JobWait,
  checkout: Workspace,
): Promise<NamedLock | undefined> {
  const problem = checkout.access.sandbox !== 'off' && (await sandboxSupport()).problem;
  if (!problem) return { release: async () => undefined };
  const why = `its turn: commands on this machine run one at a time, since ${problem}; "sandbox: off" lifts that`;
  return takeTurn(owner.queueContext.workspaces.area, job, lease.signal, () => say(why));
}

/** Does `work` once the budget and the machine have room for it. The job is lost if it is stopped first. */
export async function whenFree(
  wait: JobWait,
  checkout: Workspace,
  work: () => Promise<JobResult>,
): Promise<JobResult> {
  const slot = await lockSlot(wait);
  try {
    const turn = slot && (await waitForTurn(wait, checkout));
    if (!turn) return { status: 'lost' };
    return await wait.begin().then(work).finally(turn.release);
  } finally {
    await slot?.release();
  }
}
