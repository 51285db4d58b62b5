import { LIMITS, replan, UserError } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { observeTarget } from '@landq/queue';
import {
  findTryByCommand,
  insertTry,
  listOpenTries,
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

/** Pins the changes, and lets them wait for a spare slot. */
export async function submitTry(
  queueContext: QueueContext,
  written: string[],
  actor: string,
  command?: TryCommand,
): Promise<TryRow> {
  const { db, queue } = queueContext;
  const repeated = command && (await findTryByCommand(db, queue, command.id));
  if (repeated) return repeated;
  if (queueContext.retired)
    throw new UserError('unknown-queue', `The queue ${queue} is no longer in the config.`);

  const { changes } = await pinChanges(queueContext, written, 'try');
  if (command) changes.forEach(command.check);
  await observeTarget(queueContext);

  return withQueueLock(db, queue, async ({ tx, state, now }) => {
    if ((await listOpenTries(tx, queue)).length >= LIMITS.triesInFlight)
      throw new UserError(
        'queue-full',
        `The queue ${queue} is at its limit of ${LIMITS.triesInFlight} tries in flight.`,
      );
    const row: TryRow = {
      queue,
      n: ++state.lastTry,
      changes,
      actor,
      pull: command?.pull ?? null,
      command: command?.id ?? null,
      build: null,
      result: null,
      answerDue: command !== undefined,
      createdAt: now,
      endedAt: null,
    };
    await insertTry(tx, row);
    await publish(tx, replan, { queue, cause: ['try', row.n] });
    return row;
  });
}
