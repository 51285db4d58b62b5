import { requestId } from '@landq/contracts';
import { type DeadLetter, updateDeadLetter } from '@landq/platform-consume';
import type { Cause, Partitioned, Topic } from '@landq/platform-publish';
import { endRequest, pauseQueue } from '@landq/queue';
import type { LockedQueue } from '@landq/storage';
import type { Context } from '@landq/worker';

/** Does what a dead letter calls for, and says in a sentence what that was. */
export type Remedy = (locked: LockedQueue, letter: DeadLetter, context: Context) => Promise<string>;

/** The cause for what `dlq` publishes. With the original handler's cause, its message could be dropped as a duplicate. */
export const causeOf = (letter: DeadLetter): Cause => ['dlq', letter.n];

/** The remedy for a fault of the whole queue. Nobody is blamed, and resuming delivers the message again. */
export async function pauseUntilResumed(locked: LockedQueue, letter: DeadLetter): Promise<string> {
  const reason = `dead letter ${letter.n} on ${letter.topic}: ${letter.error}`;
  await pauseQueue(locked, 'dead-letter', { actor: 'dlq', reason });
  await updateDeadLetter(locked.tx, letter, { awaitsResume: true });
  return 'The queue was paused. Resuming it delivers the message again.';
}

export async function endAsError(locked: LockedQueue, letter: DeadLetter, request: number): Promise<string> {
  const message = `landq could not process it (dead letter ${letter.n}): ${letter.error}`;
  await endRequest(
    locked,
    request,
    { status: 'error', reason: { kind: 'internal', message } },
    causeOf(letter),
  );
  return `${requestId(locked.queue, request)} was ended as an error.`;
}

function payloadOf<Payload extends Partitioned>(
  topic: Topic<Payload>,
  letter: DeadLetter,
): Payload | undefined {
  try {
    return topic.payload.parse(JSON.parse(letter.payload));
  } catch {
    return undefined;
  }
}

/** For a topic whose dead letters need nothing done. `resolution` says why. */
export const noRemedy = (topic: { name: string }, resolution: string): [string, Remedy] => [
  topic.name,
  async () => resolution,
];

/** Pairs a topic with its remedy. A payload that cannot be parsed names no request, so it pauses the queue. */
export function remedyFor<Payload extends Partitioned>(
  topic: Topic<Payload>,
  remedy: (locked: LockedQueue, letter: DeadLetter, payload: Payload, context: Context) => Promise<string>,
): [string, Remedy] {
  return [
    topic.name,
    (locked, letter, context) => {
      const payload = payloadOf(topic, letter);
      return payload ? remedy(locked, letter, payload, context) : pauseUntilResumed(locked, letter);
    },
  ];
}
