import { deliverLandResult } from '@landq/agents';
import { agentId, landResult, turnOpened } from '@landq/contracts';
import { requests } from '@landq/storage';
import { type Remedy, remedyFor } from './remedy';

/** Neither is a fault of the line, so neither pauses it. */
export const agentRemedies: [string, Remedy][] = [
  remedyFor(turnOpened, async (_line, _letter, { queue, agent }) => {
    return `The turn is stored, and the next replica that looks for open turns takes ${agentId(queue, agent)} up.`;
  }),

  remedyFor(landResult, async ({ tx, queue }, _, payload, { config }) => {
    const request = await requests.find(tx, queue, payload.request);
    if (!request?.agentId) return 'The request has no agent to tell.';
    await deliverLandResult(tx, config, request);
    return `${request.agentId} was told how its request ended.`;
  }),
];
