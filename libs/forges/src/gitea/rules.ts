import { expecting } from '../fault';
import type { RepoApi } from '../http/repo-api';
import { type Condition, needsPerson, type Rules, unknownRule, unknownSettings } from '../rules';
import type { RawBranch, RawReview } from './api';

export interface RawProtection {
  require_signed_commits: boolean;
  block_on_official_review_requests: boolean;
  protected_file_patterns: string;
}

const KNOWN_SETTINGS = [
  // These name the protection.
  ...['branch_name', 'rule_name', 'priority', 'created_at', 'updated_at'],
  // Gitea applies these to landq's own push.
  ...['enable_push', 'enable_push_whitelist', 'push_whitelist_usernames', 'push_whitelist_teams'],
  ...['push_whitelist_deploy_keys', 'enable_force_push', 'enable_force_push_allowlist'],
  ...['force_push_allowlist_usernames', 'force_push_allowlist_teams', 'force_push_allowlist_deploy_keys'],
  ...['enable_merge_whitelist', 'merge_whitelist_usernames', 'merge_whitelist_teams'],
  ...['require_signed_commits', 'unprotected_file_patterns'],
  // Gitea applies these when it marks a review as official, stale or dismissed.
  ...['enable_approvals_whitelist', 'approvals_whitelist_username', 'approvals_whitelist_teams'],
  ...['dismiss_stale_approvals', 'ignore_stale_approvals'],
  // landq always meets these: it builds on the tip, obeys a request for changes, and overrides nothing.
  ...['block_on_outdated_branch', 'block_on_rejected_reviews', 'block_admin_merge_override'],
  // These are read below.
  ...['required_approvals', 'enable_status_check', 'status_check_contexts'],
  ...['block_on_official_review_requests', 'protected_file_patterns'],
];

const GLOB_PARTS: Record<string, string> = { '**': '.*', '*': '[^./]*', '?': '[^./]' };

/** Gitea's patterns differ from the usual ones: they ignore case, and `*` stops at a dot as well as a slash. */
export function filePattern(glob: string): RegExp {
  const source = glob.replace(/\*\*|\[[^\]]+\]|\{[^}]*\}|\\?./gs, (part) => {
    if (/^\[.+\]$/s.test(part)) return part.replace(/^\[!/, '[^');
    if (/^\{.*\}$/s.test(part)) {
      const choices = part.slice(1, -1).split(',');
      return `(?:${choices.map((choice) => filePattern(choice).source.slice(1, -1)).join('|')})`;
    }
    return GLOB_PARTS[part] ?? part.slice(-1).replace(/[\\^$.*+?()[\]{}|]/, '\\$&');
  });
  return new RegExp(`^${source}$`, 'is');
}

const noProtectedFiles = (api: RepoApi, branch: string, globs: string[]): Condition => ({
  name: `no change to the protected files ${globs.join('; ')}`,
  async lackOf({ number }) {
    const files = await api.list<{ filename: string; previous_filename?: string }>(`/pulls/${number}/files`);
    const patterns = globs.map(filePattern);
    const touched = files
      .flatMap(({ filename, previous_filename }) => [filename, previous_filename ?? filename])
      .find((path) => patterns.some((pattern) => pattern.test(path)));
    if (touched === undefined) return undefined;
    return needsPerson(
      `#${number} to leave ${JSON.stringify(touched)} alone, which is a protected file on ${branch}`,
    );
  },
});

const noOpenReviewRequests = (api: RepoApi): Condition => ({
  name: 'an answer to each review request',
  async lackOf({ number }) {
    const asked = (await api.list<RawReview>(`/pulls/${number}/reviews`))
      .filter(({ state, official, dismissed }) => state === 'REQUEST_REVIEW' && official && !dismissed)
      .map(({ user, team }) => user?.login ?? `the team ${team?.name}`);
    return asked.length > 0
      ? needsPerson(`${asked.join(', ')} to review #${number}, as was requested`)
      : undefined;
  },
});

/** Gitea shows a protection in full only to an administrator. */
export async function readProtection(api: RepoApi, branch: RawBranch): Promise<RawProtection | undefined> {
  const name = branch.effective_branch_protection_name;
  // Others get an empty name, with which the call would list every protection.
  if (!name) return undefined;
  return api.call<RawProtection>('GET', '/branch_protections/{name}', { name }).catch(expecting(403, 404));
}

export async function readRules(api: RepoApi, branch: string): Promise<Rules> {
  const raw = await api.call<RawBranch>('GET', '/branches/{branch}', { branch });
  // If the protection names no checks, Gitea requires every status to pass.
  const named = raw.status_check_contexts?.length ? raw.status_check_contexts : ['*'];
  const rules: Rules = {
    requiresPull: false,
    approvals: raw.required_approvals,
    checks: raw.enable_status_check ? named : [],
    checkApps: new Map(),
    conditions: [],
    obstacles: [],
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
  return {
    ...rules,
    conditions: [
      ...(globs.length > 0 ? [noProtectedFiles(api, branch, globs)] : []),
      ...(protection.block_on_official_review_requests ? [noOpenReviewRequests(api)] : []),
    ],
    obstacles: unknownSettings(protection, KNOWN_SETTINGS).map((name) => unknownRule(branch, name)),
  };
}
