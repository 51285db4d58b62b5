import { type Ending, requestId } from '@landq/contracts';
import type { ActionRow, Key } from '@landq/storage';

const HAD = { landed: 'had landed', rejected: 'had been rejected', error: 'had ended in an error' };

/** What came of a cancel, given how its request ended. Without an ending, the request is still being pushed. */
export function resultOfCancel(
  { queue, n }: Key,
  ending: Ending | null,
): Pick<ActionRow, 'outcome' | 'summary'> {
  const id = requestId(queue, n);
  if (!ending) return { outcome: 'pending', summary: `asked to cancel ${id} during its push` };
  return ending.status === 'cancelled'
    ? { outcome: 'done', summary: `cancelled ${id}` }
    : { outcome: 'too-late', summary: `was too late to cancel ${id}, which ${HAD[ending.status]}` };
}
