import {
  buildPlanned,
  conclude,
  landingDispatched,
  requestAccepted,
  requestId,
  requestNumberOf,
} from '@landq/contracts';
import type { DeadLetter } from '@landq/platform-consume';
import { publish } from '@landq/platform-publish';
import { concludeRequest, endBuild } from '@landq/queue';
import { builds, landings, requests } from '@landq/storage';
import { causeOf, endAsError, pauseUntilResumed, remedyFor } from './remedy';

const REPEAT_PUSH_MS = 9_000;

const namedRequest = ({ entity }: DeadLetter): number | undefined => requestNumberOf(entity ?? '');

/** `speculate` and `merge-signal` work on the whole queue, so their dead letters pause it. */
export const pipelineRemedies = [
  remedyFor(requestAccepted, async (line, letter) => {
    const request = namedRequest(letter);
    if (request === undefined) return pauseUntilResumed(line, letter);
    // The dead message may have been the only one left for the requests around this one.
    await publish(line.tx, requestAccepted, { queue: line.queue, request, cause: [...causeOf(letter)] });
    return endAsError(line, letter, request);
  }),

  remedyFor(buildPlanned, async (line, letter, payload) => {
    const request = namedRequest(letter);
    if (request === undefined) return pauseUntilResumed(line, letter);
    const build = await builds.get(line.tx, line.queue, payload.build);
    await endBuild(line, build, { status: 'lost', detail: `dead letter ${letter.n}` });
    return endAsError(line, letter, request);
  }),

  remedyFor(landingDispatched, async (line, letter, payload) => {
    const landing = await landings.find(line.tx, line.queue, payload.landing);
    if (landing?.state === 'pushing') {
      const again = { ...payload, cause: [...causeOf(letter)] };
      await publish(line.tx, landingDispatched, again, { delayMs: REPEAT_PUSH_MS });
      return 'Its push is not settled, so there is no verdict: runway was asked again.';
    }
    if (landing?.state !== 'dispatched') return 'The landing had ended already.';
    const request = namedRequest(letter);
    return request === undefined || !landing.batches.includes(request)
      ? pauseUntilResumed(line, letter)
      : endAsError(line, letter, request);
  }),

  remedyFor(conclude, async (line, _, { request }, { config }) => {
    // The verdict is stored, and may be `landed`. An `error` in its place would be a lie about git.
    await concludeRequest(line, await requests.get(line.tx, line.queue, request), config);
    return `${requestId(line.queue, request)} was given the status that had been decided.`;
  }),
];
