import { bookmarkMoved, headMoved, revertDue, validationPlanned, webhookDue } from '@landq/contracts';
import { failValidation, isVerified, loadStovepipe } from '@landq/stovepipe';
import { noRemedy, remedyFor } from './remedy';

/** These come after landing, so they are no reason to stop the queue. */
export const stovepipeRemedies = [
  noRemedy(headMoved, 'Nothing was needed: the next poll reads the target again.'),
  noRemedy(bookmarkMoved, 'Nothing was needed: the next poll tries the push again.'),
  noRemedy(revertDue, 'No revert was submitted. Redrive it to try again.'),
  noRemedy(webhookDue, 'The webhook was not delivered. Redrive it to try again.'),

  remedyFor(validationPlanned, async (locked, letter, payload, context) => {
    const config = context.config.queues[locked.queue];
    if (!isVerified(config)) return 'Nothing was done: the queue has no "verify".';
    await failValidation(await loadStovepipe(locked, config), payload, `dead letter ${letter.n}`);
    return `Validation ${payload.validation} was ended with no verdict. Redrive it to validate the commit again.`;
  }),
];
