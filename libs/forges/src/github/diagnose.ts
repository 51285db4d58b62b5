import { OWN_CHECK } from '@landq/contracts';
import { quoted } from '../checks';
import { needsSigning, ok, problem, warning } from '../findings';
import type { Finding, Intent } from '../forge';
import type { RepoApi } from '../http/repo-api';
import type { Identity } from './identity';
import { checkPermissions } from './permissions';
import { type Protection, readProtection, readRuleset } from './protection';
import { alwaysBlockedBy } from './rules';

/** These rules block a push by anyone who is not on the ruleset's bypass list. */
const RULES_THAT_BLOCK_PUSHES = [
  'pull_request',
  'update',
  'merge_queue',
  'required_deployments',
  'workflows',
  'code_scanning',
];

/** Returns the types of the rules that landq may not bypass, each with the name of its ruleset. */
async function enforcedRules(api: RepoApi, { rules }: Protection): Promise<Map<string, string>> {
  const enforced = new Map<string, string>();
  for (const ruleset_id of new Set(rules.flatMap((rule) => rule.ruleset_id ?? []))) {
    const { name, mayBypass } = await readRuleset(api, ruleset_id);
    if (mayBypass) continue;
    for (const { type } of rules.filter((rule) => rule.ruleset_id === ruleset_id)) enforced.set(type, name);
  }
  return enforced;
}

/** A classic protection has no bypass list for its checks. Only an admin may be exempt, and an App is never one. */
function classicCheckFindings({ classic }: Protection, isApp: boolean, intent: Intent): Finding[] {
  const checks = classic?.required_status_checks?.contexts.filter((name) => name !== OWN_CHECK) ?? [];
  const binds = isApp || classic?.enforce_admins?.enabled;
  if (checks.length === 0 || !binds || (intent.readsChecks && !intent.hasScopes)) return [];
  return [
    problem(
      'protection',
      `The classic protection of ${intent.target} requires ${quoted(checks)} on every pushed commit, and landq pushes commits that do not have that.`,
      'Require the checks in a ruleset instead, and put landq on its bypass list.',
    ),
  ];
}

function classicFindings({ classic }: Protection, login: string, { target }: Intent): Finding[] {
  const fix = `In the protection of ${target}, allow ${login} to push and to bypass required pull requests.`;
  type Actors = { users?: { login?: string }[]; apps?: ({ slug?: string } | null)[] };
  const lacks = (actors: Actors = {}): boolean =>
    !actors.users?.some((user) => user.login === login) &&
    !actors.apps?.some((app) => `${app?.slug}[bot]` === login);
  const { restrictions, required_pull_request_reviews: reviews } = classic ?? {};
  const blocked =
    (restrictions && lacks(restrictions)) || (reviews && lacks(reviews.bypass_pull_request_allowances));
  // This is only a warning, because landq may still be allowed to push through a team or as an admin.
  return blocked
    ? [warning('protection', `The protection of ${target} does not name ${login} as one who may push.`, fix)]
    : [];
}

async function checkProtection(api: RepoApi, login: string, intent: Intent): Promise<Finding[]> {
  const { target, candidateBranch, signs, makesMerges, readsChecks } = intent;
  const onTarget = await readProtection(api, target);
  const enforced = await enforcedRules(api, onTarget);
  const findings = [
    ...classicFindings(onTarget, login, intent),
    ...classicCheckFindings(onTarget, login.endsWith('[bot]'), intent),
  ];
  const blocked = alwaysBlockedBy(onTarget);
  if (blocked) {
    findings.push(
      problem(
        'rules',
        `With ${blocked.rule}, GitHub calls every pull request blocked, so landq cannot learn whether one has ${blocked.hides.join(', ')}.`,
        `Remove ${blocked.rule}, or require those results as checks instead.`,
      ),
    );
  }

  const blockingRules =
    readsChecks && !intent.hasScopes
      ? RULES_THAT_BLOCK_PUSHES
      : [...RULES_THAT_BLOCK_PUSHES, 'required_status_checks'];
  for (const name of new Set(blockingRules.flatMap((type) => enforced.get(type) ?? []))) {
    findings.push(
      problem(
        'protection',
        `The ruleset "${name}" stops landq's pushes to ${target}.`,
        `Add ${login} to its bypass list, with "Always allow".`,
      ),
    );
  }
  if (
    makesMerges &&
    (enforced.has('required_linear_history') || onTarget.classic?.required_linear_history?.enabled)
  ) {
    findings.push(
      problem('protection', `${target} takes no merge commits.`, 'Set "strategy" to squash or rebase.'),
    );
  }
  const undeletable = (await enforcedRules(api, await readProtection(api, candidateBranch))).get('deletion');
  if (undeletable) {
    findings.push(
      warning(
        'protection',
        `The ruleset "${undeletable}" keeps landq from deleting its branches.`,
        'Exclude landq/**/* from it.',
      ),
    );
  }
  if (findings.length === 0) findings.push(ok('protection', `No rule stops landq's pushes to ${target}.`));
  if (!signs && (enforced.has('required_signatures') || onTarget.classic?.required_signatures?.enabled)) {
    findings.push(needsSigning(`${target} takes only signed commits.`));
  }
  return findings;
}

export async function diagnose(api: RepoApi, identity: Identity, intent: Intent): Promise<Finding[]> {
  return [
    ...(await checkPermissions(api, identity, intent)),
    ...(await checkProtection(api, await identity.login(api.client), intent)),
  ];
}
