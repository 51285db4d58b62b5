import type { QueueConfig, VerifyConfig } from '@landq/config';
import { validationPlanned } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import type { LockedQueue } from '@landq/storage';
import { type StovepipeRow, stovepipes, type ValidationRow, validations } from './tables';

export type Verified = QueueConfig & { verify: VerifyConfig };

export const isVerified = (config?: QueueConfig): config is Verified => config?.verify !== undefined;

/** A queue's stovepipe, under the queue's lock. */
export interface Pipe {
  locked: LockedQueue;
  config: Verified;
  state: StovepipeRow;
}

export async function openPipe(locked: LockedQueue, config: Verified): Promise<Pipe> {
  return { locked, config, state: await stovepipes.get(locked.tx, locked.queue) };
}

/** Takes a slot, and hands the validation to a worker. */
export async function planValidation(
  { locked, state }: Pipe,
  {
    commitN,
    purpose,
    headSha,
    baseSha,
    covers,
    rerun,
  }: Pick<ValidationRow, 'commitN' | 'purpose' | 'headSha' | 'baseSha' | 'covers' | 'rerun'>,
): Promise<void> {
  const { tx, queue, now } = locked;
  const n = state.lastValidation + 1;
  await stovepipes.update(tx, state, { lastValidation: n });
  await validations.insert(tx, {
    queue,
    n,
    commitN,
    purpose,
    headSha,
    baseSha,
    covers,
    rerun,
    status: 'queued',
    createdAt: now,
  });
  await publish(tx, validationPlanned, { queue, validation: n });
}
