import { type Ending, OWN_CHECK, rejection, type Strategy } from '@landq/contracts';
import { sameName } from './api-shapes';
import { checksNamed, describeFailedCheck, hasPattern, quoted, type Tally, tally } from './checks';
import { readDependencies } from './dependencies';
import type { Pull } from './forge';
import { type Confirmations, type Lack, needsPerson } from './rules';
import type { Terms } from './terms';

export type Readiness = { kind: 'ready' } | ({ kind: 'waiting' } & Lack) | { kind: 'ended'; ending: Ending };

/** A pull request as it was when it was submitted. */
export interface Pin {
  number: number;
  sha: string;
  base: string;
  strategy: Strategy;
  /** The pull requests that land before it in the same request. */
  beneath: number[];
  /** Reads who had approved it when landq changed its base, which may have made the forge dismiss their approvals. */
  keptApprovals(): Promise<string[]>;
  confirmed: Confirmations;
  /** Reads whether it is to land whenever it is ready: because of `/land auto`, or because of `autoLand`. */
  standingOrder(): Promise<'asked' | 'by-default' | undefined>;
}

const cancelled = (message: string): Ending => ({
  status: 'cancelled',
  reason: { kind: 'cancelled', message },
});

/** Returns how the request ends if its pull request has changed since it was submitted, or undefined if it goes on. */
export function departure(pin: Pin, pull: Pull | undefined, target: string): Ending | undefined {
  const name = `#${pin.number}`;
  if (!pull) return rejection('stale', `${name} is no longer on the forge.`);
  // If someone else merged it into the target, the request goes on, and git shows whether its content is there.
  if (pull.state === 'merged')
    return pull.base === target ? undefined : cancelled(`${name} was merged into ${pull.base}.`);
  if (pull.sha !== pin.sha)
    return rejection('stale', `${name} moved from ${pin.sha} to ${pull.sha} after it was submitted.`);
  if (pull.state === 'closed') return cancelled(`${name} was closed.`);
  if (pull.base === target || pull.base === pin.base) return undefined;
  return rejection('stale', `The base of ${name} was changed to ${pull.base} after it was submitted.`);
}

async function tallyChecks({ forge, config, rules }: Terms, { sha }: Pin): Promise<Tally> {
  const required = [...rules.checks, ...checksNamed(config.requiredChecks)];
  const reported = required.some(({ name }) => name !== OWN_CHECK) ? await forge.checks(sha, required) : [];
  // Both forges pass a skipped check that their own rules require, and GitHub passes every one.
  const skippable = reported
    .map(({ name }) => name)
    .filter((name) => config.type === 'github' || rules.checks.some(({ fits }) => fits(name)));
  const result = tally(reported, required, [...config.allowSkipped, ...skippable]);
  const isOwn = (pattern: string): boolean =>
    required.some(({ name, fits }) => name === pattern && fits(OWN_CHECK));
  return { ...result, missing: [...new Set(result.missing)].filter((name) => !isOwn(name)) };
}

async function lackOfChecks(
  { forge, config, rules }: Terms,
  { number, sha }: Pull,
  { pending, missing }: Tally,
): Promise<Lack | undefined> {
  const named = [...pending.map(({ name }) => name), ...missing].map((name) => {
    const app = rules.checks.find((check) => check.name === name && check.app)?.app;
    return `${quoted([name])}${app ? ` from the App ${app}` : ''}`;
  });
  if (named.length > 0) return { for: 'checks', on: `${named.join(', ')} to pass on #${number}` };
  if (!hasPattern(config.requiredChecks)) return undefined;
  const runs = await forge.workflowRuns({ sha });
  if (!runs)
    return { for: 'rule', on: 'the permission to read the Actions runs, which may have more checks to come' };
  return runs.some(({ isActive }) => isActive)
    ? { for: 'checks', on: `the workflows of #${number} to finish` }
    : undefined;
}

function lackOfState({ config }: Terms, pull: Pull): Lack | undefined {
  if (pull.draft) return needsPerson(`#${pull.number} to be marked as ready for review`);
  const label = pull.labels.find((given) => config.blockingLabels.some((name) => sameName(name, given)));
  return label === undefined
    ? undefined
    : needsPerson(`the label ${quoted([label])} to be taken off #${pull.number}`);
}

interface Approvals {
  count: number;
  blockedBy: string[];
  wasRetargeted: boolean;
}

async function readApprovals({ forge }: Terms, pin: Pin): Promise<Approvals> {
  const { approvedBy, blockedBy } = await forge.reviews(pin.number);
  // They are read after the reviews, since landq may be changing the base at this very moment.
  const kept = await pin.keptApprovals();
  return { count: new Set([...approvedBy, ...kept]).size, blockedBy, wasRetargeted: kept.length > 0 };
}

function lackOfReview(terms: Terms, { number }: Pin, { count, blockedBy }: Approvals): Lack | undefined {
  if (blockedBy.length > 0)
    return needsPerson(`${blockedBy.join(', ')} to approve #${number}, having asked for changes`);
  const lacking = terms.approvals - count;
  return lacking > 0
    ? needsPerson(`${lacking} more ${lacking === 1 ? 'approval' : 'approvals'} of #${number}`)
    : undefined;
}

async function lackOfCondition(
  { rules }: Terms,
  { strategy, beneath }: Pin,
  pull: Pull,
): Promise<Lack | undefined> {
  const limit = rules.strategies.find(({ allowed }) => !allowed.includes(strategy));
  if (limit)
    return needsPerson(
      `the strategy ${limit.allowed.join(' or ')}, since the rule "${limit.rule}" does not allow ${strategy}`,
    );
  for (const condition of rules.conditions) {
    const lack = await condition.lackOf({ pull, strategy, beneath });
    if (lack) return lack;
  }
  return undefined;
}

/** landq's own reading comes first, since it can say what is missing. The forge's verdict has the last word. */
async function lackOf(
  terms: Terms,
  pin: Pin,
  pull: Pull,
  checks: Tally,
  awaited?: string,
): Promise<Lack | undefined> {
  const { verdict } = terms.rules;
  const approvals = await readApprovals(terms, pin);
  const unfinished = await lackOfChecks(terms, pull, checks);
  const own =
    lackOfState(terms, pull) ??
    lackOfReview(terms, pin, approvals) ??
    (awaited ? needsPerson(`${awaited} to land, which #${pull.number} depends on`) : undefined) ??
    unfinished ??
    (await lackOfCondition(terms, pin, pull));
  // Asking always counts against the rate limit, so a request that waits anyway asks only if the answer may not last.
  const mayBeGranted = !unfinished && approvals.count >= terms.rules.approvals;
  if (!verdict || (own && !(verdict.isFleeting && mayBeGranted))) return own;
  const theirs = await verdict.lackOf({
    pull,
    approvals: approvals.count,
    wasRetargeted: approvals.wasRetargeted,
    unverified: checks.passed.filter(({ isUnverified }) => isUnverified).map(({ name }) => name),
    confirmed: pin.confirmed,
  });
  return own ?? theirs;
}

const invalid = (message: string): Readiness => ({ kind: 'ended', ending: rejection('invalid', message) });

/** Whether a pull request meets what the target asks of it. */
export async function readiness(terms: Terms, pin: Pin, pull: Pull | undefined): Promise<Readiness> {
  const { obstacles, target } = terms;
  const ending = departure(pin, pull, target);
  if (ending) return { kind: 'ended', ending };
  if (pull?.state !== 'open') return { kind: 'ready' };
  if (obstacles.length > 0) {
    const on = `a change to the target's protection: ${obstacles.map(({ what }) => what).join(', and ')}`;
    return { kind: 'waiting', for: 'rule', on };
  }

  const order = await pin.standingOrder();
  const checks = await tallyChecks(terms, pin);
  const [failed] = checks.failed;
  if (failed) {
    const link = failed.url ? ` (${failed.url})` : '';
    if (order)
      return {
        kind: 'waiting',
        ...needsPerson(`a fix or a rerun, since ${describeFailedCheck(failed)} on #${pin.number}${link}`),
      };
    return invalid(
      `On #${pin.number} itself, ${describeFailedCheck(failed)}${link}, and ${target} requires it.`,
    );
  }
  const { flaw, awaited } = await readDependencies(terms, pull, pin.beneath);
  if (flaw) return invalid(flaw);

  // With `autoLand`, an approval is the only word that anyone gives, even if the protection stops asking for one.
  const approvals = Math.max(terms.approvals, order === 'by-default' ? 1 : 0);
  const lack = await lackOf({ ...terms, approvals }, pin, pull, checks, awaited[0]);
  return lack ? { kind: 'waiting', ...lack } : { kind: 'ready' };
}
