import type { ForgeConfig } from '@landq/config';
import { type Ending, OWN_CHECK, rejection } from '@landq/contracts';
import { failureOf, matches, quoted, tally } from './checks';
import type { Forge, Pull, Rules } from './forge';

export type Readiness =
  | { kind: 'ready' }
  /** `on` completes the sentence "Waiting for ...". Checks finish by themselves, but a person may never act. */
  | { kind: 'waiting'; for: 'checks' | 'person'; on: string }
  | { kind: 'ended'; ending: Ending };

/** What a pull request is judged against. */
export interface Terms {
  forge: Forge;
  config: ForgeConfig;
  target: string;
  /** The target branch's rules plus those in the config. They apply to every pull request of a stack. */
  rules: Rules;
}

/** A pull request as it was when it was submitted. */
export interface Pin {
  number: number;
  sha: string;
  base: string;
}

export async function readTerms(forge: Forge, config: ForgeConfig, target: string): Promise<Terms> {
  const protection = await forge.rules(target);
  const approvals = Math.max(protection.approvals, config.approvals);
  const checks = [...new Set([...protection.checks, ...config.requiredChecks])];
  return { forge, config, target, rules: { ...protection, approvals, checks } };
}

export const requiresOwnCheck = ({ checks }: Rules): boolean =>
  checks.some((name) => matches(name, OWN_CHECK));

const cancelled = (message: string): Ending => ({
  status: 'cancelled',
  reason: { kind: 'cancelled', message },
});

/**
 * Returns how the request ends if its pull request has changed since it was submitted, or undefined if it
 * goes on.
 */
export function departure(pin: Pin, pull: Pull | undefined, target: string): Ending | undefined {
  const name = `#${pin.number}`;
  if (!pull) return rejection('stale', `${name} is no longer on the forge.`);
  // If someone else merged it into the target, the request goes on, and git shows whether its content is
  // there.
  if (pull.state === 'merged')
    return pull.base === target ? undefined : cancelled(`${name} was merged into ${pull.base}.`);
  if (pull.sha !== pin.sha)
    return rejection('stale', `${name} moved from ${pin.sha} to ${pull.sha} after it was submitted.`);
  if (pull.state === 'closed') return cancelled(`${name} was closed.`);
  if (pull.base === target || pull.base === pin.base) return undefined;
  return rejection('stale', `The base of ${name} was changed to ${pull.base} after it was submitted.`);
}

/** Returns the review that a pull request still needs, in words that complete "Waiting for ...". */
async function missingReview({ forge, rules, target }: Terms, pull: Pull): Promise<string | undefined> {
  const name = `#${pull.number}`;
  if (pull.draft) return `${name} to be marked as ready for review`;
  const { approvedBy, blockedBy } = await forge.reviews(pull.number);
  if (blockedBy.length > 0) return `${blockedBy.join(', ')} to approve ${name}, having asked for changes`;
  const lacking = rules.approvals - approvedBy.length;
  if (lacking > 0) return `${lacking} more ${lacking === 1 ? 'approval' : 'approvals'} of ${name}`;
  if (!rules.forgeJudges) return undefined;
  if (pull.base !== target)
    return `${name} to be based on ${target}, so that the forge can judge its reviews`;
  return (await forge.reviewsSuffice(pull.number))
    ? undefined
    : `a review of ${name} that the forge requires`;
}

/** Whether a pull request meets what the target asks of it. */
export async function readiness(terms: Terms, pin: Pin, pull: Pull | undefined): Promise<Readiness> {
  const { forge, config, rules, target } = terms;
  const ending = departure(pin, pull, target);
  if (ending) return { kind: 'ended', ending };
  if (pull?.state !== 'open') return { kind: 'ready' };

  const reported = rules.checks.some((name) => name !== OWN_CHECK) ? await forge.checks(pin.sha) : [];
  // An edit or a label can start a pull request's checks again, and the forge then counts only the latest
  // run.
  const latest = reported.filter(({ superseded }) => !superseded);
  const { failed, pending, missing } = tally(latest, rules.checks, config.allowSkipped);
  if (failed[0]) {
    const link = failed[0].url ? ` (${failed[0].url})` : '';
    const message = `On #${pin.number} itself, ${failureOf(failed[0])}${link}, and ${target} requires it.`;
    return { kind: 'ended', ending: rejection('invalid', message) };
  }

  const review = await missingReview(terms, pull);
  if (review) return { kind: 'waiting', for: 'person', on: review };
  const awaited = [
    ...pending.map(({ name }) => name),
    ...missing.filter((name) => !matches(name, OWN_CHECK)),
  ];
  if (awaited.length === 0) return { kind: 'ready' };
  return { kind: 'waiting', for: 'checks', on: `${quoted(awaited)} to pass on #${pin.number}` };
}
