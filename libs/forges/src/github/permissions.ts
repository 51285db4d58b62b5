import { expecting, isRefusal } from '../fault';
import { ok, problem, warning } from '../findings';
import type { Finding, Intent } from '../forge';
import type { RepoApi } from '../http/repo-api';
import type { Identity } from './identity';

export const EVENTS = ['push', 'pull_request', 'pull_request_review', 'issue_comment', 'status', 'check_run'];

interface Permission {
  level: 'read' | 'write';
  /** What fails without it. */
  use: string;
  /** landq lands most changes without it. */
  optional?: boolean;
  /** A call that needs it and changes nothing, because what it names does not exist or is only read. */
  probe?: string;
  body?: object;
}

const REPO = '/repos/{owner}/{repo}';

/** `docs/github-app-manifest.json` asks for exactly these. */
export const PERMISSIONS: Record<string, Permission> = {
  metadata: { level: 'read', use: 'tell who may write', probe: `GET ${REPO}` },
  contents: { level: 'write', use: 'push', probe: `DELETE ${REPO}/git/refs/landq-doctor` },
  pull_requests: {
    level: 'write',
    use: 'comment on and close pull requests',
    probe: `PATCH ${REPO}/pulls/0`,
  },
  issues: {
    level: 'write',
    use: 'read labels and commands, and close issues',
    probe: `GET ${REPO}/issues?per_page=1`,
  },
  statuses: {
    level: 'write',
    use: 'set its status',
    probe: `POST ${REPO}/statuses/${'0'.repeat(40)}`,
    body: { state: 'pending' },
  },
  checks: { level: 'read', use: 'read check runs', probe: `GET ${REPO}/commits/HEAD/check-runs?per_page=1` },
  actions: {
    level: 'write',
    use: "follow, cancel and rerun workflows, and quote a job's log",
    optional: true,
    probe: `POST ${REPO}/actions/runs/0/cancel`,
  },
  administration: {
    level: 'read',
    use: 'read a classic protection',
    optional: true,
    probe: `GET ${REPO}/branches/landq-doctor/protection`,
  },
  workflows: { level: 'write', use: 'land a change to a workflow', optional: true },
};

/** GitHub answers 403 if the permission is missing, and 404 or 422 once it looks for what the call names. */
const isDenied = (api: RepoApi, { probe, body }: Permission): Promise<boolean> =>
  probe === undefined
    ? Promise.resolve(false)
    : api.client.request(probe, { ...api.repo, ...body }).then(
        () => false,
        (error: unknown) => (isRefusal(error) ? error.refusal === 403 : Promise.reject(error)),
      );

async function checkAccount(api: RepoApi, login: string): Promise<Finding[]> {
  const reply = await api.client.request('GET /repos/{owner}/{repo}', api.repo).catch(expecting(403));
  if (!reply?.data.permissions?.push) {
    const where = `${api.repo.owner}/${api.repo.repo}`;
    return [problem('token', `${login} may not write to ${where}.`, `Give ${login} the Write role there.`)];
  }
  // Only a classic token lists its scopes.
  const scopes = reply.headers['x-oauth-scopes']?.split(/, */);
  const lacking = ['repo', 'workflow'].filter((scope) => scopes && !scopes.includes(scope));
  return lacking.length === 0
    ? []
    : [warning('token', `The token lacks the scope ${lacking.join(' and ')}.`, 'Add it to the token.')];
}

/** Tries each permission. For an App it also compares them, and the events, with what GitHub says it granted. */
export async function checkPermissions(
  api: RepoApi,
  identity: Identity,
  { readsChecks, hasPatterns, takesWebhooks }: Intent,
): Promise<Finding[]> {
  const login = await identity.login(api.client);
  const granted = await identity.granted?.();
  const findings = granted ? [] : await checkAccount(api, login);
  const fix = granted
    ? "Add it in the App's settings, and accept it on the installation."
    : 'Use an App, or a classic token with the scopes repo and workflow.';

  for (const [name, permission] of Object.entries(PERMISSIONS)) {
    if (name === 'actions' && !readsChecks && !hasPatterns) continue;
    const { level, use } = permission;
    // Only the list of runs tells whether a pattern has more checks to come.
    const optional = permission.optional && !(name === 'actions' && hasPatterns);
    const isListed = !granted || ['write', level].includes(granted.permissions[name] ?? '');
    if (isListed && !(await isDenied(api, permission))) continue;
    findings.push(
      (optional ? warning : problem)(
        'token',
        `${login} lacks ${name}: ${level}, which it needs to ${use}.`,
        fix,
      ),
    );
  }
  const unsent = granted && takesWebhooks ? EVENTS.filter((event) => !granted.events.includes(event)) : [];
  if (unsent.length > 0)
    findings.push(warning('webhooks', 'The App leaves events out.', `Subscribe it to ${unsent.join(', ')}.`));
  return findings.length > 0 ? findings : [ok('token', `${login} has the permissions that it needs.`)];
}
