import type { z } from 'zod';
import { branchName, duration, exactlyOneOf, flag, oneOf, section, text, wholeNumber } from './values';

export const Verify = section({
  command: text('a shell command').optional().describe('Runs in a clean checkout; exit 0 is green'),
  external: flag().optional().describe('Any CI takes validations from the API and reports there'),
  promote: branchName().optional().describe('A branch that follows the last green commit'),
  onRed: oneOf(['report', 'pause', 'revert']).default('report'),
  buildBudget: wholeNumber(1, 100).default(1).describe("Validations at once, apart from the queue's builds"),
  timeout: duration().prefault('2h'),
  retries: wholeNumber(0, 10).default(0).describe('Reruns before a failure counts'),
  pollInterval: duration().prefault('5s').describe('How often the target is read'),
}).refine(...exactlyOneOf<{ command?: string; external?: boolean }>('command', 'external'));

export type VerifyConfig = z.infer<typeof Verify>;
