import { landResult } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import type { Tell } from './tell';

export const tellAgent: Tell = async ({ tx, queue }, { n, agentId, ending }) => {
  if (agentId && ending) await publish(tx, landResult, { queue, request: n, status: ending.status });
};
