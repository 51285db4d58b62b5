import { rulesOf } from '@landq/config';
import { headMoved, landingFinished } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { learnFromLandedTests } from '@landq/queue';
import { findLanding, markLandingRecorded, withQueueLockIn } from '@landq/storage';
import { defineController } from '@landq/worker';
import { handBack } from './hand-back';
import { recordMerged } from './merged';

export const recordLanding = defineController(landingFinished, (tx, { queue, landing: n }, { config }) =>
  withQueueLockIn(tx, queue, async (locked) => {
    const landing = await findLanding(tx, queue, n);
    // The state and the messages commit together, so a second delivery has nothing left to do.
    if (landing?.state !== 'finished') return;

    await markLandingRecorded(tx, landing);
    locked.state.openLanding = null;
    if (!landing.landed) return handBack(locked, landing);
    const queueConfig = config.queues[queue];
    await recordMerged(locked, landing, queueConfig && rulesOf(queueConfig.build));
    if (queueConfig) await learnFromLandedTests(locked, queueConfig, landing);
    if (queueConfig?.verify) await publish(tx, headMoved, { queue, cause: ['landed', n] });
  }),
);
