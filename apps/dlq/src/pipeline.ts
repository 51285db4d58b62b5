import {
  branchSpent,
  buildPlanned,
  conclude,
  landingDispatched,
  requestAccepted,
  requestId,
  requestNumberOf,
} from '@landq/contracts';
import type { DeadLetter } from '@landq/platform-consume';
import { publish } from '@landq/platform-publish';
import { concludeRequest, endBuildJob } from '@landq/queue';
import { findLanding, listLiveJobs } from '@landq/storage';
import { causeOf, endAsError, noRemedy, pauseUntilResumed, remedyFor } from './remedy';

const REPEAT_PUSH_MS = 9_000;

const namedRequest = ({ entity }: DeadLetter): number | undefined => requestNumberOf(entity ?? '');

/** `speculate` and `merge-signal` work on the whole queue, so their dead letters pause it. */
export const pipelineRemedies = [
  noRemedy(branchSpent, 'The branch was not deleted. Redrive it to try again.'),
  remedyFor(requestAccepted, async (locked, letter) => {
    const request = namedRequest(letter);
    if (request === undefined) return pauseUntilResumed(locked, letter);
    // One message admits many requests, so the others may have been relying on the one that died.
    await publish(locked.tx, requestAccepted, { queue: locked.queue, request, cause: [...causeOf(letter)] });
    return endAsError(locked, letter, request);
  }),

  remedyFor(buildPlanned, async (locked, letter, payload) => {
    const request = namedRequest(letter);
    if (request === undefined) return pauseUntilResumed(locked, letter);
    for (const job of await listLiveJobs(locked.tx, locked.queue))
      if (job.build === payload.build && job.status === 'queued')
        await endBuildJob(locked, job, { status: 'lost', detail: `dead letter ${letter.n}` });
    return endAsError(locked, letter, request);
  }),

  remedyFor(landingDispatched, async (locked, letter, payload) => {
    const landing = await findLanding(locked.tx, locked.queue, payload.landing);
    if (landing?.state === 'pushing') {
      const again = { ...payload, cause: [...causeOf(letter)] };
      await publish(locked.tx, landingDispatched, again, { delayMs: REPEAT_PUSH_MS });
      return 'Its push is not settled, so there is no verdict: runway was asked again.';
    }
    if (landing?.state !== 'dispatched') return 'The landing had ended already.';
    const request = namedRequest(letter);
    return request === undefined || !landing.batches.includes(request)
      ? pauseUntilResumed(locked, letter)
      : endAsError(locked, letter, request);
  }),

  remedyFor(conclude, async (locked, _, { request }, { config }) => {
    // The ending is already stored and may be `landed`, so ending the request as an error could contradict git.
    await concludeRequest(locked, request, config);
    return `${requestId(locked.queue, request)} was given the status that had been decided.`;
  }),
];
