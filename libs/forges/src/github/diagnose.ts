import { expecting } from '../fault';
import { needsSigning, ok, problem, warning } from '../findings';
import type { Finding, Intent } from '../forge';
import type { Client } from '../http/client';
import type { Identity } from './identity';
import { type Protection, readProtection, type Repo } from './protection';

const NEEDED = { contents: 'write', pull_requests: 'write', statuses: 'write', checks: 'read' };
/** The rules that stop a push by anyone who is not excused from them. */
const STOP_PUSHES = ['pull_request', 'update', 'merge_queue', 'required_deployments', 'workflows'];

async function rights(
  api: Client,
  at: Repo,
  identity: Identity,
  { target, readsChecks }: Intent,
): Promise<Finding[]> {
  const login = await identity.login(api);
  const granted = await identity.permissions?.();
  if (granted) {
    const wanted = Object.entries({
      ...NEEDED,
      workflows: 'write',
      ...(readsChecks && { actions: 'write' }),
    });
    const lacking = wanted.filter(([name, level]) => granted[name] !== 'write' && granted[name] !== level);
    if (lacking.length === 0) return [ok('token', `${login} has the permissions that it needs.`)];
    const list = lacking.map(([name, level]) => `${name}: ${level}`).join(', ');
    const report = lacking.some(([name]) => name in NEEDED) ? problem : warning;
    return [
      report(
        'token',
        `${login} lacks ${list}.`,
        "Add them in the App's settings, and accept them on the installation.",
      ),
    ];
  }

  const { data, headers } = await api.request('GET /repos/{owner}/{repo}', at);
  if (!data.permissions?.push) {
    return [
      problem('token', `${login} may not write to ${data.full_name}.`, `Give ${login} the Write role there.`),
    ];
  }
  const readable = await api
    .request('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', { ...at, ref: target, per_page: 1 })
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

/** The rules that landq is not excused from, each with its ruleset's name. */
async function binding(api: Client, at: Repo, { rules }: Protection): Promise<Map<string, string>> {
  const bound = new Map<string, string>();
  for (const ruleset_id of new Set(rules.flatMap((rule) => rule.ruleset_id ?? []))) {
    const ruleset = (
      await api
        .request('GET /repos/{owner}/{repo}/rulesets/{ruleset_id}', { ...at, ruleset_id })
        .catch(expecting(403, 404))
    )?.data;
    if (['always', 'exempt'].includes(ruleset?.current_user_can_bypass ?? '')) continue;
    for (const { type } of rules.filter((rule) => rule.ruleset_id === ruleset_id))
      bound.set(type, ruleset?.name ?? String(ruleset_id));
  }
  return bound;
}

function classicFindings({ classic, hidden }: Protection, login: string, { target }: Intent): Finding[] {
  const fix = `In the protection of ${target}, allow ${login} to push and to bypass required pull requests.`;
  if (hidden) return [warning('protection', `${target} is protected, and only an admin can read how.`, fix)];
  type Actors = { users?: { login?: string }[]; apps?: ({ slug?: string } | null)[] };
  const lacks = (actors: Actors = {}): boolean =>
    !actors.users?.some((user) => user.login === login) &&
    !actors.apps?.some((app) => `${app?.slug}[bot]` === login);
  const { restrictions, required_pull_request_reviews: reviews } = classic ?? {};
  const stopped =
    (restrictions && lacks(restrictions)) || (reviews && lacks(reviews.bypass_pull_request_allowances));
  // A team, or the admin role, may still let it through.
  return stopped
    ? [warning('protection', `The protection of ${target} does not name ${login} as one who may push.`, fix)]
    : [];
}

async function protection(api: Client, at: Repo, login: string, intent: Intent): Promise<Finding[]> {
  const { target, candidateBranch, signs, makesMerges, readsChecks } = intent;
  const onTarget = await readProtection(api, at, target);
  const bound = await binding(api, at, onTarget);
  const findings = classicFindings(onTarget, login, intent);

  const stoppers = readsChecks ? STOP_PUSHES : [...STOP_PUSHES, 'required_status_checks'];
  for (const name of new Set(stoppers.flatMap((type) => bound.get(type) ?? []))) {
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
    (bound.has('required_linear_history') || onTarget.classic?.required_linear_history?.enabled)
  ) {
    findings.push(
      problem('protection', `${target} takes no merge commits.`, 'Set "strategy" to squash or rebase.'),
    );
  }
  const undeletable = (await binding(api, at, await readProtection(api, at, candidateBranch))).get(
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
  if (!signs && (bound.has('required_signatures') || onTarget.classic?.required_signatures?.enabled)) {
    findings.push(needsSigning(`${target} takes only signed commits.`));
  }
  return findings;
}

export async function diagnose(
  api: Client,
  at: Repo,
  identity: Identity,
  intent: Intent,
): Promise<Finding[]> {
  return [
    ...(await rights(api, at, identity, intent)),
    ...(await protection(api, at, await identity.login(api), intent)),
  ];
}
