import { deliverLandResult } from '@landq/agents';
import { agentId, changesRequested, landResult, tryEnded, turnOpened } from '@landq/contracts';
import { findRequest } from '@landq/storage';
import { noRemedy, type Remedy, remedyFor } from './remedy';

/** These messages are not part of the line, so their dead letters do not pause it. */
export const agentRemedies: [string, Remedy][] = [
  noRemedy(changesRequested, 'The agent was not told of the review. Redrive it to try again.'),
  noRemedy(tryEnded, 'The agent was not told how its try ended. Redrive it to try again.'),
  remedyFor(turnOpened, async (_line, _letter, { queue, agent }) => {
    return `The turn is stored, and the next replica that looks for open turns takes ${agentId(queue, agent)} up.`;
  }),

  remedyFor(landResult, async ({ tx, queue }, _, payload, { config }) => {
    const request = await findRequest(tx, queue, payload.request);
    if (!request?.agentId) return 'The request has no agent to tell.';
    await deliverLandResult(tx, config, request);
    return `${request.agentId} was told how its request ended.`;
  }),
];
