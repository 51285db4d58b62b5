import { headMoved, landingFinished } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { landings, withQueueLockIn } from '@landq/storage';
import { defineController } from '@landq/worker';
import { handBack } from './hand-back';
import { recordMerged } from './merged';

export const recordLanding = defineController(landingFinished, (tx, { queue, landing: n }, { config }) =>
  withQueueLockIn(tx, queue, async (locked) => {
    const landing = await landings.find(tx, queue, n);
    // State and messages commit together, so a redelivery has nothing to repair.
    if (landing?.state !== 'finished' || !landing.result) return;

    await landings.update(tx, landing, { state: 'recorded' });
    locked.state.openLanding = null;
    if (landing.result.kind !== 'landed') return handBack(locked, landing, landing.result);
    await recordMerged(locked, landing);
    if (config.queues[queue]?.verify) await publish(tx, headMoved, { queue, cause: ['landed', n] });
  }),
);
