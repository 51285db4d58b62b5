import { forgeDue } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { releaseThoseOn } from '../holds';
import type { Tell } from './tell';

export const tellForge: Tell = async (line, { queue, n, changes }, config) => {
  if (!config.queues[queue]?.forge) return;
  await releaseThoseOn(line, n);
  if (changes.some(({ pull }) => pull))
    await publish(line.tx, forgeDue, { queue, request: n, cause: ['ended'] });
};
