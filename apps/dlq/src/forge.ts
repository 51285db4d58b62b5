import { forgeDue } from '@landq/contracts';
import { noRemedy } from './remedy';

export const forgeRemedies = [
  noRemedy(forgeDue, 'Nothing is lost: the next poll of the forge does the same work.'),
];
