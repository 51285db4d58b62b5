import type { Ending } from '@landq/contracts';
import type { Repository } from '@landq/repository';
import { endRequest, onLine } from '@landq/storage';

/** Does nothing to a request that has its verdict. During its push, it holds only if the push does not land. */
export function cancel({ db, queue }: Repository, n: number, actor: string): Promise<void> {
  const ending: Ending = {
    status: 'cancelled',
    reason: { kind: 'cancelled', message: `Cancelled by ${actor}.` },
    actor,
  };
  return onLine(db, queue, (line) => endRequest(line, n, ending, ['conclude', 'cancel']));
}
