import { forgeDue } from '@landq/contracts';
import type { Remedy } from './remedy';

/** The message holds no facts, and the poll does the same work from stored state. */
export const forgeRemedies: [string, Remedy][] = [
  [
    forgeDue.name,
    (): Promise<string> => Promise.resolve('Nothing is lost: the next poll of the forge does the same work.'),
  ],
];
