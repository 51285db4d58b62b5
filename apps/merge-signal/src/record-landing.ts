import { landingFinished } from '@landq/contracts';
import { landings, withLine } from '@landq/storage';
import { defineController } from '@landq/worker';
import { handBack } from './hand-back';
import { recordMerged } from './merged';

export const recordLanding = defineController(landingFinished, (tx, { queue, landing: n }) =>
  withLine(tx, queue, async (line) => {
    const landing = await landings.find(tx, queue, n);
    // State and messages commit together, so a redelivery has nothing to repair.
    if (landing?.state !== 'finished' || !landing.result) return;

    await landings.update(tx, landing, { state: 'recorded' });
    line.state.openLanding = null;
    await (landing.result.kind === 'landed'
      ? recordMerged(line, landing)
      : handBack(line, landing, landing.result));
  }),
);
