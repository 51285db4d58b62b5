import { deadLettered, findDeadLetter, updateDeadLetter } from '@landq/platform-consume';
import { withQueueLockIn } from '@landq/storage';
import { defineController } from '@landq/worker';
import { agentRemedies } from './agent';
import { forgeRemedies } from './forge';
import { pipelineRemedies } from './pipeline';
import { pauseUntilResumed } from './remedy';
import { stovepipeRemedies } from './stovepipe';

const REMEDIES = new Map([...pipelineRemedies, ...forgeRemedies, ...stovepipeRemedies, ...agentRemedies]);

export const reconcileDeadLetter = defineController(deadLettered, (tx, { queue, letter: n }, context) =>
  withQueueLockIn(tx, queue, async (locked) => {
    const letter = await findDeadLetter(tx, queue, n);
    if (!letter || letter.resolution !== null) return;

    const remedy = letter.redrivenAt === null ? (REMEDIES.get(letter.topic) ?? pauseUntilResumed) : undefined;
    const resolution =
      (await remedy?.(locked, letter, context)) ?? 'It was redriven before anything was done about it.';
    await updateDeadLetter(tx, letter, { resolution });
    context.log.warn({ letter: n, of: letter.id, resolution }, 'a dead letter was reconciled');
  }),
);
