import { LIMITS, UserError } from '@landq/contracts';
import { observeTarget, openTry } from '@landq/queue';
import {
  findTryByCommand,
  listOpenTries,
  type LockedQueue,
  type PinnedChange,
  type TryRow,
  withQueueLock,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { pinChanges } from './pin';

/** A `/try` on a pull request. `check` sees the pinned change, and may throw to refuse it. */
interface TryCommand {
  id: string;
  pull: number;
  check(change: PinnedChange): void;
}

interface TryOptions {
  command?: TryCommand;
  /** The hosted agent that is told of the result. */
  agentId?: string;
  /** It runs in the transaction that stores the try. */
  onAccepted?(locked: LockedQueue): Promise<unknown>;
}

/** Pins the changes, and lets them wait for a spare slot. */
export async function submitTry(
  queueContext: QueueContext,
  written: string[],
  actor: string,
  { command, agentId, onAccepted }: TryOptions = {},
): Promise<TryRow> {
  const { db, queue } = queueContext;
  const repeated = command && (await findTryByCommand(db, queue, command.id));
  if (repeated) return repeated;
  if (queueContext.retired)
    throw new UserError('unknown-queue', `The queue ${queue} is no longer in the config.`);

  const { changes } = await pinChanges(queueContext, written, 'try');
  if (command) changes.forEach(command.check);
  await observeTarget(queueContext);

  return withQueueLock(db, queue, async (locked) => {
    const asked = (await listOpenTries(locked.tx, queue)).filter(({ request }) => request === null);
    if (asked.length >= LIMITS.triesInFlight)
      throw new UserError(
        'queue-full',
        `The queue ${queue} is at its limit of ${LIMITS.triesInFlight} tries in flight.`,
      );
    await onAccepted?.(locked);
    return openTry(locked, { changes, actor, agentId, pull: command?.pull, command: command?.id });
  });
}
