import type { ForgeConfig } from '@landq/config';
import { type Ending, OWN_CHECK, rejection, type Strategy } from '@landq/contracts';
import { sameLabel } from './api-shapes';
import { describeFailedCheck, matches, quoted, type Tally, tally } from './checks';
import { readDependencies } from './dependencies';
import type { Forge, Pull } from './forge';
import { type Lack, needsPerson, type Rules } from './rules';

export type Readiness = { kind: 'ready' } | ({ kind: 'waiting' } & Lack) | { kind: 'ended'; ending: Ending };

/** What a pull request is judged against. */
export interface Terms {
  forge: Forge;
  config: ForgeConfig;
  target: string;
  signs: boolean;
  /** The target branch's rules plus those in the config. They apply to every pull request of a stack. */
  rules: Rules;
}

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
}

export async function readTerms(
  forge: Forge,
  { forge: config, sign }: { forge: ForgeConfig; sign?: object },
  target: string,
): Promise<Terms> {
  const protection = await forge.rules(target);
  const approvals = Math.max(protection.approvals, config.approvals);
  const checks = [...new Set([...protection.checks, ...config.requiredChecks])];
  return { forge, config, target, signs: sign !== undefined, rules: { ...protection, approvals, checks } };
}

export const requiresOwnCheck = ({ checks }: Rules): boolean =>
  checks.some((name) => matches(name, OWN_CHECK));

/** What the rules ask of a pull request, each in words that complete "A pull request needs ...". */
export function demandsOf({ approvals, checks, conditions }: Rules): string[] {
  const others = checks.filter((name) => name !== OWN_CHECK);
  return [
    ...(approvals > 0 ? [`${approvals} ${approvals === 1 ? 'approval' : 'approvals'}`] : []),
    ...(others.length > 0 ? [`${quoted(others)} to pass`] : []),
    ...conditions.flatMap(({ name }) => name ?? []),
  ];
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
  const reported = rules.checks.some((name) => name !== OWN_CHECK)
    ? await forge.checks(sha, rules.checkApps)
    : [];
  // An edit or a label can start a pull request's checks again, and the forge then counts only the latest run.
  const latest = reported.filter(({ superseded }) => !superseded);
  return tally(latest, rules.checks, forge.passesSkippedChecks ? ['*'] : config.allowSkipped);
}

function lackOfChecks({ rules }: Terms, pull: Pull, { pending, missing }: Tally): Lack | undefined {
  const awaited = [
    ...pending.map(({ name }) => name),
    ...missing.filter((name) => !matches(name, OWN_CHECK)),
  ];
  const named = awaited.map((name) => {
    const app = rules.checkApps.get(name);
    return `${quoted([name])}${app ? ` from the App ${app}` : ''}`;
  });
  return named.length > 0
    ? { for: 'checks', on: `${named.join(', ')} to pass on #${pull.number}` }
    : undefined;
}

async function lackOfReview(
  { forge, config, rules }: Terms,
  pin: Pin,
  pull: Pull,
): Promise<Lack | undefined> {
  const name = `#${pull.number}`;
  if (pull.draft) return needsPerson(`${name} to be marked as ready for review`);
  const label = pull.labels.find((given) =>
    config.blockingLabels.some((blocking) => sameLabel(blocking, given)),
  );
  if (label !== undefined) return needsPerson(`the label ${quoted([label])} to be taken off ${name}`);

  const { approvedBy, blockedBy } = await forge.reviews(pull.number);
  if (blockedBy.length > 0)
    return needsPerson(`${blockedBy.join(', ')} to approve ${name}, having asked for changes`);
  // They are read after the reviews, since landq may be changing the base at this very moment.
  const lacking = rules.approvals - new Set([...approvedBy, ...(await pin.keptApprovals())]).size;
  return lacking > 0
    ? needsPerson(`${lacking} more ${lacking === 1 ? 'approval' : 'approvals'} of ${name}`)
    : undefined;
}

async function lackOfCondition(
  { rules, target, signs }: Terms,
  { strategy }: Pin,
  pull: Pull,
): Promise<Lack | undefined> {
  for (const condition of rules.conditions) {
    if (condition.needsTargetAsBase && pull.base !== target)
      return needsPerson(
        `#${pull.number} to be based on ${target}, so that the forge can judge whether it has ${condition.name}`,
      );
    const lack = await condition.lackOf(pull, { strategy, signs });
    if (lack) return lack;
  }
  return undefined;
}

const invalid = (message: string): Readiness => ({ kind: 'ended', ending: rejection('invalid', message) });

/** Whether a pull request meets what the target asks of it. */
export async function readiness(terms: Terms, pin: Pin, pull: Pull | undefined): Promise<Readiness> {
  const { forge, config, rules, target } = terms;
  const ending = departure(pin, pull, target);
  if (ending) return { kind: 'ended', ending };
  if (pull?.state !== 'open') return { kind: 'ready' };
  if (rules.obstacles.length > 0) {
    const on = `a change to the target's protection: ${rules.obstacles.map(({ what }) => what).join(', and ')}`;
    return { kind: 'waiting', for: 'rule', on };
  }

  const checks = await tallyChecks(terms, pin);
  const [failed] = checks.failed;
  if (failed) {
    const link = failed.url ? ` (${failed.url})` : '';
    return invalid(
      `On #${pin.number} itself, ${describeFailedCheck(failed)}${link}, and ${target} requires it.`,
    );
  }
  const { flaw, awaited } = await readDependencies(forge, config, pull, pin.beneath);
  if (flaw) return invalid(flaw);

  // The conditions come last, since asking for the forge's verdict always counts against its rate limit.
  const lack =
    (await lackOfReview(terms, pin, pull)) ??
    (awaited[0] ? needsPerson(`#${awaited[0]} to land, which #${pull.number} depends on`) : undefined) ??
    lackOfChecks(terms, pull, checks) ??
    (await lackOfCondition(terms, pin, pull));
  return lack ? { kind: 'waiting', ...lack } : { kind: 'ready' };
}
