import { OWN_CHECK } from '@landq/contracts';
import type { Check } from './forge';

export function matches(pattern: string, name: string): boolean {
  const parts = pattern.split('*').map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`, 's').test(name);
}

export interface Tally {
  failed: Check[];
  pending: Check[];
  /** The names that nothing has reported under. */
  missing: string[];
  passed: Check[];
}

/** Sorts a commit's checks by what they say about the `required` ones. landq's own is never among them. */
export function tally(checks: Check[], required: string[], allowSkipped: string[]): Tally {
  const others = checks.filter(({ name }) => name !== OWN_CHECK);
  const named = others.filter(({ name }) => required.some((pattern) => matches(pattern, name)));
  // A job is also skipped when one that it needs has failed.
  const passes = ({ name, state }: Check): boolean =>
    state === 'passed' || (state === 'skipped' && allowSkipped.some((pattern) => matches(pattern, name)));
  const failed = named.filter((check) => check.state !== 'pending' && !passes(check));
  return {
    // A real failure says more than the skips and cancels that follow from it.
    failed: failed.sort((a, b) => Number(b.state === 'failed') - Number(a.state === 'failed')),
    pending: named.filter(({ state }) => state === 'pending'),
    missing: required.filter((pattern) => !named.some(({ name }) => matches(pattern, name))),
    passed: named.filter(passes),
  };
}

export const quoted = (names: string[]): string => names.map((name) => JSON.stringify(name)).join(', ');

export const failureOf = ({ name, state }: Check): string =>
  `the check ${quoted([name])} ${state === 'failed' ? 'failed' : `was ${state}`}`;
