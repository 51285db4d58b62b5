import { expecting } from '../fault';
import type { RepoApi } from '../http/repo-api';
import {
  type Condition,
  needsPerson,
  NO_RULES,
  type Obstacle,
  orAccept,
  type RequiredCheck,
  type Rules,
  unknownSettings,
} from '../rules';
import { mergeAllowlist } from './allowlists';
import type { RawBranch, RawReview } from './api';
import { checkPattern, filePattern } from './globs';

export interface RawProtection {
  require_signed_commits: boolean;
  block_on_official_review_requests: boolean;
  protected_file_patterns: string;
  enable_push: boolean;
  enable_push_whitelist: boolean;
  push_whitelist_usernames: string[] | null;
  push_whitelist_teams: string[] | null;
  push_whitelist_deploy_keys: boolean;
  enable_merge_whitelist: boolean;
  merge_whitelist_usernames: string[] | null;
  merge_whitelist_teams: string[] | null;
}

const KNOWN_SETTINGS = [
  // These name the protection.
  ...['branch_name', 'rule_name', 'priority', 'created_at', 'updated_at'],
  // Gitea applies these to landq's own push.
  ...['enable_push', 'enable_push_whitelist', 'push_whitelist_usernames', 'push_whitelist_teams'],
  ...['push_whitelist_deploy_keys', 'enable_force_push', 'enable_force_push_allowlist'],
  ...['force_push_allowlist_usernames', 'force_push_allowlist_teams', 'force_push_allowlist_deploy_keys'],
  'unprotected_file_patterns',
  // Gitea applies these when it marks a review as official, stale or dismissed.
  ...['enable_approvals_whitelist', 'approvals_whitelist_username', 'approvals_whitelist_teams'],
  ...['dismiss_stale_approvals', 'ignore_stale_approvals'],
  // landq always meets these: it builds on the tip, obeys a request for changes, and overrides nothing.
  ...['block_on_outdated_branch', 'block_on_rejected_reviews', 'block_admin_merge_override'],
  // These are read below.
  ...['required_approvals', 'enable_status_check', 'status_check_contexts', 'require_signed_commits'],
  ...['block_on_official_review_requests', 'protected_file_patterns'],
  ...['enable_merge_whitelist', 'merge_whitelist_usernames', 'merge_whitelist_teams'],
];

const noProtectedFiles = (api: RepoApi, branch: string, globs: string[]): Condition => ({
  name: `no change to the protected files ${globs.join('; ')}`,
  async lackOf({ pull: { number } }) {
    const files = await api.list<{ filename: string; previous_filename?: string }>(`/pulls/${number}/files`);
    const patterns = globs.map(filePattern);
    const touched = files
      .flatMap(({ filename, previous_filename }) => [filename, previous_filename ?? filename])
      .find((path) => patterns.some((pattern) => pattern?.test(path)));
    if (touched === undefined) return undefined;
    return needsPerson(
      `#${number} to leave ${JSON.stringify(touched)} alone, which is a protected file on ${branch}`,
    );
  },
});

const noOpenReviewRequests = (api: RepoApi): Condition => ({
  name: 'an answer to each review request',
  async lackOf({ pull: { number } }) {
    const asked = (await api.list<RawReview>(`/pulls/${number}/reviews`))
      .filter(({ state, official, dismissed }) => state === 'REQUEST_REVIEW' && official && !dismissed)
      .map(({ user, team }) => user?.login ?? `the team ${team?.name}`);
    return asked.length > 0
      ? needsPerson(`${asked.join(', ')} to review #${number}, as was requested`)
      : undefined;
  },
});

/** Gitea refuses to merge a pull request that depends on an open issue or pull request, on any branch. */
const noOpenDependencies = (api: RepoApi): Condition => ({
  async lackOf({ pull: { number }, beneath }) {
    type Blocker = { number: number; state: string; repository: { full_name: string } | null };
    // The reply is 404 if the repository has dependencies turned off.
    const all = await api.list<Blocker>(`/issues/${number}/dependencies`).catch(expecting(404));
    const open = (all ?? [])
      .filter(({ state }) => state === 'open')
      .map(({ repository, number: other }) =>
        repository?.full_name.toLowerCase() === api.fullName.toLowerCase()
          ? `#${other}`
          : `${repository?.full_name ?? 'a hidden repository'}#${other}`,
      )
      .filter((name) => !beneath.some((other) => name === `#${other}`));
    return open.length > 0
      ? needsPerson(`${open.join(', ')} to be closed, which #${number} depends on`)
      : undefined;
  },
});

function requiredChecks({ enable_status_check, status_check_contexts }: RawBranch): RequiredCheck[] {
  if (!enable_status_check) return [];
  // If the protection names no checks, Gitea requires every status to pass.
  return (status_check_contexts?.length ? status_check_contexts : ['*']).flatMap((name) => {
    const pattern = checkPattern(name);
    return pattern ? { name, fits: (given: string) => pattern.test(given) } : [];
  });
}

/** Gitea gives no verdict short of merging, so nobody can judge a setting that landq does not know. */
const unknownRule = (branch: string, name: string): Obstacle => ({
  what: `${branch} has the rule ${JSON.stringify(name)}, which landq does not know`,
  fix: `Turn the rule off, ${orAccept(name)}.`,
});

/** Gitea shows a protection in full only to an administrator. */
export async function readProtection(api: RepoApi, branch: RawBranch): Promise<RawProtection | undefined> {
  const name = branch.effective_branch_protection_name;
  // Others get an empty name, with which the call would list every protection.
  if (!name) return undefined;
  return api.call<RawProtection>('GET', '/branch_protections/{name}', { name }).catch(expecting(403, 404));
}

export async function readRules(api: RepoApi, branch: string, accepted: string[]): Promise<Rules> {
  const raw = await api.call<RawBranch>('GET', '/branches/{branch}', { branch });
  const rules: Rules = {
    ...NO_RULES,
    approvals: raw.required_approvals,
    checks: requiredChecks(raw),
    conditions: [noOpenDependencies(api)],
  };
  if (!raw.protected) return rules;

  const protection = await readProtection(api, raw);
  if (!protection) {
    const what = `${branch} has a protection that landq may not read`;
    return {
      ...rules,
      obstacles: [{ what, fix: "Make landq's account an administrator of the repository." }],
    };
  }
  const globs = protection.protected_file_patterns.split(';').flatMap((glob) => glob.trim() || []);
  const allowlist = mergeAllowlist(api, branch, {
    users: protection.merge_whitelist_usernames ?? [],
    teams: protection.merge_whitelist_teams ?? [],
  });
  return {
    ...rules,
    signedOnly: protection.require_signed_commits,
    conditions: [
      ...(globs.length > 0 ? [noProtectedFiles(api, branch, globs)] : []),
      ...(protection.block_on_official_review_requests ? [noOpenReviewRequests(api)] : []),
      ...rules.conditions,
    ],
    obstacles: unknownSettings(protection, [...KNOWN_SETTINGS, ...accepted]).map((name) =>
      unknownRule(branch, name),
    ),
    mergeLimits: protection.enable_merge_whitelist && !accepted.includes(allowlist.rule) ? [allowlist] : [],
  };
}
