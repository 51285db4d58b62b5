import { OWN_CHECK } from '@landq/contracts';
import type { Check } from './forge';
import type { RequiredCheck } from './rules';

/** Whether a check's name fits a pattern, in which `*` stands for any text and all else is literal. */
export function matches(pattern: string, name: string): boolean {
  const parts = pattern.split('*').map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`, 's').test(name);
}

/** The checks that the config names. */
export const checksNamed = (patterns: string[]): RequiredCheck[] =>
  patterns.map((pattern) => ({ name: pattern, fits: (name) => matches(pattern, name) }));

/** A pattern may also stand for a job that waits for another one, and so has no check yet. */
export const hasPattern = (names: string[]): boolean => names.some((name) => name.includes('*'));

export interface Tally {
  failed: Check[];
  pending: Check[];
  /** The required names for which no check has been reported. */
  missing: string[];
  passed: Check[];
}

/** Groups the checks that match a `required` name by their result. landq's own check is always left out. */
export function tally(checks: Check[], required: RequiredCheck[], allowSkipped: string[]): Tally {
  const others = checks.filter(({ name }) => name !== OWN_CHECK);
  const named = others.filter(({ name }) => required.some(({ fits }) => fits(name)));
  // A skipped check passes only if it is in `allowSkipped`, because CI also skips a job when one that it
  // needs has failed.
  const passes = ({ name, state }: Check): boolean =>
    state === 'passed' || (state === 'skipped' && allowSkipped.some((pattern) => matches(pattern, name)));
  const failed = named.filter((check) => check.state !== 'pending' && !passes(check));
  return {
    // Real failures come first, since they explain the skips and cancels that follow from them.
    failed: failed.sort((a, b) => Number(b.state === 'failed') - Number(a.state === 'failed')),
    pending: named.filter(({ state }) => state === 'pending'),
    missing: required.filter(({ fits }) => !named.some(({ name }) => fits(name))).map(({ name }) => name),
    passed: named.filter(passes),
  };
}

export const quoted = (names: string[]): string => names.map((name) => JSON.stringify(name)).join(', ');

export const describeFailedCheck = ({ name, state }: Check): string =>
  `the check ${quoted([name])} ${state === 'failed' ? 'failed' : `was ${state}`}`;
