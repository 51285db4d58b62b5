import type { Ending } from '@landq/contracts';
import { withQueueLock } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { endRequest } from './endings';

/** It does nothing to a request that has an ending. During a push, it applies only if the push does not land. */
export function cancel({ db, queue }: Repository, n: number, actor: string): Promise<void> {
  const ending: Ending = {
    status: 'cancelled',
    reason: { kind: 'cancelled', message: `Cancelled by ${actor}.` },
    actor,
  };
  return withQueueLock(db, queue, (locked) => endRequest(locked, n, ending, ['conclude', 'cancel']));
}
