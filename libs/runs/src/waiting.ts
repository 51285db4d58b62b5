import { setTimeout as delay } from 'node:timers/promises';
import type { Config } from '@landq/config';
import type { Database, NamedLock } from '@landq/database';
import { countSlotsInUse, type JobIdentity, type JobRow, updateRunningJob } from '@landq/storage';
import { sandboxSupport, takeTurn, type Workspace } from '@landq/sandbox';
import type { Lease } from './lease';
import type { JobOwner, JobResult } from './job';
import { MachineSlots, maxJobsOf } from './machine-slots';

const RETRY_MS = 100;

/** What a job that holds a lease is waiting for. It is stored as the job's `detail`, which `waitingOn` quotes. */
export class JobWait {
  private said: string | null = null;

  constructor(
    readonly owner: JobOwner,
    readonly job: JobIdentity & Pick<JobRow, 'tryN'>,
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

/** A process has one database, and shares its machine among all of that one's queues. */
const machines = new WeakMap<Database, MachineSlots>();

function waitForMachine({ owner, job, lease, say }: JobWait, config: Config): Promise<NamedLock | undefined> {
  const { db } = owner.queueContext;
  const machine = machines.get(db) ?? new MachineSlots(db.tryLock, () => maxJobsOf(config));
  machines.set(db, machine);
  return machine.take(job, lease.signal, () =>
    say(`room on its machine, whose "maxJobs" is ${maxJobsOf(config)}`),
  );
}

/** Does `work` once the budget and the machine have room for it. The job is lost if it is stopped first. */
export async function whenFree(
  wait: JobWait,
  checkout: Workspace,
  config: Config,
  work: () => Promise<JobResult>,
): Promise<JobResult> {
  const locks: NamedLock[] = [];
  try {
    for (const take of [
      () => lockSlot(wait),
      () => waitForMachine(wait, config),
      () => waitForTurn(wait, checkout),
    ]) {
      const lock = await take();
      if (!lock) return { status: 'lost' };
      locks.unshift(lock);
    }
    await wait.begin();
    return await work();
  } finally {
    for (const lock of locks) await lock.release();
  }
}
