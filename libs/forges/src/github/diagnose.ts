import { expecting } from '../fault';
import { needsSigning, ok, problem, warning } from '../findings';
import type { Finding, Intent } from '../forge';
import type { Client } from '../http/client';
import type { Identity } from './identity';
import { type Protection, readProtection, type Repo } from './protection';

const REQUIRED_PERMISSIONS = { contents: 'write', pull_requests: 'write', statuses: 'write', checks: 'read' };
/** These rules block a push by anyone who is not on the ruleset's bypass list. */
const RULES_THAT_BLOCK_PUSHES = [
  'pull_request',
  'update',
  'merge_queue',
  'required_deployments',
  'workflows',
];

async function checkPermissions(
  api: Client,
  repo: Repo,
  identity: Identity,
  { target, readsChecks }: Intent,
): Promise<Finding[]> {
  const login = await identity.login(api);
  const granted = await identity.permissions?.();
  if (granted) {
    const wanted = Object.entries({
      ...REQUIRED_PERMISSIONS,
      workflows: 'write',
      ...(readsChecks && { actions: 'write' }),
    });
    const lacking = wanted.filter(([name, level]) => granted[name] !== 'write' && granted[name] !== level);
    if (lacking.length === 0) return [ok('token', `${login} has the permissions that it needs.`)];
    const list = lacking.map(([name, level]) => `${name}: ${level}`).join(', ');
    const report = lacking.some(([name]) => name in REQUIRED_PERMISSIONS) ? problem : warning;
    return [
      report(
        'token',
        `${login} lacks ${list}.`,
        "Add them in the App's settings, and accept them on the installation.",
      ),
    ];
  }

  const { data, headers } = await api.request('GET /repos/{owner}/{repo}', repo);
  if (!data.permissions?.push) {
    return [
      problem('token', `${login} may not write to ${data.full_name}.`, `Give ${login} the Write role there.`),
    ];
  }
  const readable = await api
    .request('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', { ...repo, ref: target, per_page: 1 })
    .catch(expecting(403));
  if (!readable)
    return [
      problem(
        'token',
        'The token may not read check runs.',
        'Use an App, or a classic token with the scope repo.',
      ),
    ];
  // Only a classic token lists its scopes.
  const scopes = headers['x-oauth-scopes']?.split(/, */);
  const lacking = ['repo', 'workflow'].filter((scope) => scopes && !scopes.includes(scope));
  return lacking.length === 0
    ? [ok('token', `${login} may write to ${data.full_name}.`)]
    : [warning('token', `The token lacks the scope ${lacking.join(' and ')}.`, 'Add it to the token.')];
}

/** Returns the types of the rules that landq may not bypass, each with the name of its ruleset. */
async function enforcedRules(api: Client, repo: Repo, { rules }: Protection): Promise<Map<string, string>> {
  const enforced = new Map<string, string>();
  for (const ruleset_id of new Set(rules.flatMap((rule) => rule.ruleset_id ?? []))) {
    const ruleset = (
      await api
        .request('GET /repos/{owner}/{repo}/rulesets/{ruleset_id}', { ...repo, ruleset_id })
        .catch(expecting(403, 404))
    )?.data;
    if (['always', 'exempt'].includes(ruleset?.current_user_can_bypass ?? '')) continue;
    for (const { type } of rules.filter((rule) => rule.ruleset_id === ruleset_id))
      enforced.set(type, ruleset?.name ?? String(ruleset_id));
  }
  return enforced;
}

function classicFindings({ classic, hidden }: Protection, login: string, { target }: Intent): Finding[] {
  const fix = `In the protection of ${target}, allow ${login} to push and to bypass required pull requests.`;
  if (hidden) return [warning('protection', `${target} is protected, and only an admin can read how.`, fix)];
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

async function checkProtection(api: Client, repo: Repo, login: string, intent: Intent): Promise<Finding[]> {
  const { target, candidateBranch, signs, makesMerges, readsChecks } = intent;
  const onTarget = await readProtection(api, repo, target);
  const enforced = await enforcedRules(api, repo, onTarget);
  const findings = classicFindings(onTarget, login, intent);

  const blockingRules = readsChecks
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
  const undeletable = (await enforcedRules(api, repo, await readProtection(api, repo, candidateBranch))).get(
    'deletion',
  );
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

export async function diagnose(
  api: Client,
  repo: Repo,
  identity: Identity,
  intent: Intent,
): Promise<Finding[]> {
  return [
    ...(await checkPermissions(api, repo, identity, intent)),
    ...(await checkProtection(api, repo, await identity.login(api), intent)),
  ];
}
