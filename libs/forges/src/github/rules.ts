import { Strategy } from '@landq/contracts';
import type { RepoApi } from '../http/repo-api';
import { type Obstacle, orAccept, type Rules } from '../rules';
import { mergeLimitsOf } from './actors';
import { alwaysBlockedBy, CHECKED_AT_THE_PUSH, type Delegated, delegatedRules, wordsOf } from './catalogue';
import { conversationsResolved, signed } from './conditions';
import {
  appOf,
  hasRule,
  type Protection,
  readProtection,
  readRuleset,
  requiredChecks,
  rulesOfType,
} from './protection';
import { verdictOn } from './verdict';

function strategiesOf(protection: Protection): Rules['strategies'] {
  const strategies = rulesOfType(protection, 'pull_request').flatMap(({ parameters }) => {
    const allowed = parameters?.allowed_merge_methods ?? Strategy.options;
    return allowed.length < Strategy.options.length ? { rule: 'allowed_merge_methods', allowed } : [];
  });
  if (hasRule(protection, 'required_linear_history') || protection.classic?.required_linear_history?.enabled)
    strategies.push({ rule: 'required_linear_history', allowed: ['squash', 'rebase'] });
  return strategies;
}

/** The obstacle of rules that show only in the merge state, when `blocker` keeps that state from changing. */
export function unjudgeable(branch: string, blocker: string, rules: Delegated[]): Obstacle {
  return {
    what: `with ${blocker} on ${branch}, GitHub calls every pull request blocked, and so cannot say whether one has ${wordsOf(rules).join(', ')}`,
    fix: `Remove ${blocker}, ${orAccept(...new Set(rules.map(({ rule }) => rule)))}.`,
  };
}

/** The rules that neither landq nor GitHub would judge, because of how landq bypasses their ruleset. */
async function bypassedRules(api: RepoApi, protection: Protection, accepted: string[]): Promise<Obstacle[]> {
  const { branch, rules } = protection;
  const obstacles: Obstacle[] = [];
  for (const { type, ruleset_id } of rules) {
    if (!CHECKED_AT_THE_PUSH.includes(type) || accepted.includes(type)) continue;
    const { name, bypass } = await readRuleset(api, ruleset_id);
    if (bypass === 'never' || bypass === 'pull_requests_only') continue;
    obstacles.push({
      what: `${branch} has the rule "${type}", which landq would bypass and cannot check`,
      fix: `Move it from the ruleset "${name}" to one that landq may not bypass, ${orAccept(type)}.`,
    });
  }
  const delegated = delegatedRules(protection, accepted).filter(({ isOfReviews }) => !isOfReviews);
  for (const id of new Set(delegated.flatMap(({ ruleset }) => ruleset ?? []))) {
    // Doc: the schema of a bypass actor. No rule is run for an actor that is exempt.
    const { name, bypass } = await readRuleset(api, id);
    if (bypass === 'exempt')
      obstacles.push({
        what: `landq is exempt from the ruleset "${name}", so GitHub does not judge its rules for landq`,
        fix: 'On its bypass list, change "Exempt" to "Always allow".',
      });
  }
  return obstacles;
}

function obstaclesOf(protection: Protection, accepted: string[]): Obstacle[] {
  const { branch, classic, hidden } = protection;
  const obstacles = hidden.map((what) => ({
    what: `${branch} has ${what} that landq may not read`,
    fix: 'Give the App "Administration: read", or the account the Admin role.',
  }));
  if (classic?.lock_branch?.enabled)
    obstacles.push({ what: `${branch} is locked ("lock_branch")`, fix: 'Unlock it in its protection.' });
  const blocker = alwaysBlockedBy(protection);
  const unseen = delegatedRules(protection, accepted).filter(({ isOfReviews }) => !isOfReviews);
  return blocker && unseen.length > 0 ? [...obstacles, unjudgeable(branch, blocker, unseen)] : obstacles;
}

export async function readRules(api: RepoApi, branch: string, accepted: string[]): Promise<Rules> {
  const protection = await readProtection(api, branch);
  const { classic } = protection;
  const classicReviews = classic?.required_pull_request_reviews;
  const reviews = rulesOfType(protection, 'pull_request').map(({ parameters }) => parameters);
  const signedOnly =
    hasRule(protection, 'required_signatures') || Boolean(classic?.required_signatures?.enabled);
  const resolvesThreads =
    reviews.some((rule) => rule?.required_review_thread_resolution) ||
    classic?.required_conversation_resolution?.enabled;
  return {
    requiresPull: reviews.length > 0 || hasRule(protection, 'merge_queue') || Boolean(classicReviews),
    approvals: Math.max(
      ...[classicReviews, ...reviews].map((rule) => rule?.required_approving_review_count ?? 0),
    ),
    checks: requiredChecks(protection).map((check) => ({
      name: check.context,
      fits: (name) => name === check.context,
      app: appOf(check),
    })),
    signedOnly,
    strategies: strategiesOf(protection),
    conditions: [
      ...(signedOnly ? [signed(api)] : []),
      ...(resolvesThreads ? [conversationsResolved(api)] : []),
    ],
    verdict: classic || protection.rules.length > 0 ? verdictOn(api, protection, accepted) : undefined,
    obstacles: [...obstaclesOf(protection, accepted), ...(await bypassedRules(api, protection, accepted))],
    mergeLimits: mergeLimitsOf(api, protection).filter(({ rule }) => !accepted.includes(rule)),
  };
}
