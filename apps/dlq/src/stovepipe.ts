import { bookmarkMoved, headMoved, revertDue, validationPlanned, webhookDue } from '@landq/contracts';
import { endValidation, isVerified, openPipe } from '@landq/stovepipe';
import { type Remedy, remedyFor } from './remedy';

const harmless = (topic: { name: string }, resolution: string): [string, Remedy] => [
  topic.name,
  async () => resolution,
];

/** These come after landing, so they are no reason to stop the queue. */
export const stovepipeRemedies = [
  harmless(headMoved, 'Nothing was needed: the next poll reads the target again.'),
  harmless(bookmarkMoved, 'Nothing was needed: the next poll tries the push again.'),
  harmless(revertDue, 'No revert was submitted. Redrive it to try again.'),
  harmless(webhookDue, 'The webhook was not delivered. Redrive it to try again.'),

  remedyFor(validationPlanned, async (line, letter, { validation }, context) => {
    const config = context.config.queues[line.queue];
    if (!isVerified(config)) return 'Nothing was done: the queue has no "verify".';
    await endValidation(await openPipe(line, config), validation, {
      status: 'error',
      detail: `dead letter ${letter.n}`,
    });
    return `Validation ${validation} was ended with no verdict. Redrive it to validate the commit again.`;
  }),
];
