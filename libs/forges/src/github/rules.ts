import { OWN_CHECK, Strategy } from '@landq/contracts';
import type { RepoApi } from '../http/repo-api';
import { type Condition, type Obstacle, type Rules, unknownRule, unknownSettings } from '../rules';
import {
  conversationsResolved,
  deployedIfRequired,
  reviewed,
  signed,
  strategyAmong,
  unblocked,
} from './conditions';
import { type Protection, readProtection, readRuleset } from './protection';

/** Only GitHub can judge these. Each has the words for what it asks. */
const JUDGED_BY_GITHUB: Record<string, string> = {
  workflows: 'passed the required workflows',
  code_scanning: 'passed code scanning',
  license_compliance_scanning: 'passed licence scanning',
  required_deployments: 'the required deployments',
};

/** GitHub checks these on landq's own commits when it pushes, unless landq may bypass their ruleset. */
const CHECKED_AT_THE_PUSH = [
  'commit_message_pattern',
  'commit_author_email_pattern',
  'committer_email_pattern',
];

const KNOWN_RULES = [
  ...Object.keys(JUDGED_BY_GITHUB),
  ...CHECKED_AT_THE_PUSH,
  ...['pull_request', 'required_status_checks', 'required_signatures', 'required_linear_history'],
  // These say who may move the branch and how, and ask nothing of a change.
  ...['creation', 'update', 'deletion', 'non_fast_forward', 'merge_queue'],
  ...['branch_name_pattern', 'tag_name_pattern', 'copilot_code_review'],
  // These apply to every push in the repository and its forks, so a pull request's commits have passed them.
  ...['file_path_restriction', 'file_extension_restriction', 'max_file_path_length', 'max_file_size'],
];

const KNOWN_REVIEW_SETTINGS = [
  ...['required_approving_review_count', 'require_code_owner_review', 'require_last_push_approval'],
  ...['required_reviewers', 'required_review_thread_resolution', 'allowed_merge_methods'],
  ...['dismiss_stale_reviews_on_push', 'dismissal_restriction', 'automatic_copilot_code_review_enabled'],
];

const KNOWN_CLASSIC_SETTINGS = [
  ...['url', 'name', 'enabled', 'protection_url', 'enforce_admins', 'restrictions', 'allow_fork_syncing'],
  ...['allow_force_pushes', 'allow_deletions', 'block_creations', 'lock_branch', 'required_signatures'],
  ...['required_status_checks', 'required_pull_request_reviews', 'required_conversation_resolution'],
  'required_linear_history',
];

type ReviewRule = NonNullable<
  Extract<Protection['rules'][number], { type: 'pull_request' }>['parameters']
> & {
  required_reviewers?: unknown[];
};

const reviewRules = ({ rules }: Protection): ReviewRule[] =>
  rules.flatMap((rule) => (rule.type === 'pull_request' ? (rule.parameters ?? []) : []));

const hasRule = ({ rules }: Protection, type: string): boolean => rules.some((rule) => rule.type === type);

function requiredChecks({ rules, summary, classic }: Protection): { context: string; app?: number | null }[] {
  const inRulesets = rules.flatMap((rule) =>
    rule.type === 'required_status_checks' ? (rule.parameters?.required_status_checks ?? []) : [],
  );
  const { contexts = [], checks = [] } = (classic ?? summary)?.required_status_checks ?? {};
  return [
    ...contexts.map((context) => ({ context })),
    ...checks.map(({ context, app_id }) => ({ context, app: app_id })),
    ...inRulesets.map(({ context, integration_id }) => ({ context, app: integration_id })),
  ];
}

const judgedByGitHub = (protection: Protection): string[] => [
  ...Object.entries(JUDGED_BY_GITHUB).flatMap(([type, words]) => (hasRule(protection, type) ? words : [])),
  ...(reviewRules(protection).some((rule) => rule.required_reviewers?.length)
    ? ['its required reviewers']
    : []),
];

function conditionsOf(api: RepoApi, branch: string, protection: Protection): Condition[] {
  const { classic } = protection;
  const reviews = reviewRules(protection);
  const classicReviews = classic?.required_pull_request_reviews;
  const conditions: Condition[] = [];

  for (const { allowed_merge_methods: allowed } of reviews) {
    if (allowed && allowed.length < Strategy.options.length)
      conditions.push(strategyAmong(allowed, 'allowed_merge_methods'));
  }
  if (hasRule(protection, 'required_linear_history') || classic?.required_linear_history?.enabled)
    conditions.push(strategyAmong(['squash', 'rebase'], 'required_linear_history'));
  if (hasRule(protection, 'required_signatures') || classic?.required_signatures?.enabled)
    conditions.push(signed(api));
  if (
    reviews.some((rule) => rule.required_review_thread_resolution) ||
    classic?.required_conversation_resolution?.enabled
  )
    conditions.push(conversationsResolved(api));

  const reviewers: string[] = [];
  if (classicReviews?.require_code_owner_reviews || reviews.some((rule) => rule.require_code_owner_review))
    reviewers.push("its code owners' approval");
  if ([classicReviews, ...reviews].some((rule) => rule?.require_last_push_approval))
    reviewers.push('an approval of its last push');
  if (reviewers.length > 0) conditions.push(reviewed(api, reviewers));

  if (classic) conditions.push(deployedIfRequired(api, branch));
  const judged = judgedByGitHub(protection);
  return judged.length > 0 ? [...conditions, unblocked(api, judged)] : conditions;
}

async function bypassedPushRules(api: RepoApi, branch: string, { rules }: Protection): Promise<Obstacle[]> {
  const obstacles: Obstacle[] = [];
  for (const { type, ruleset_id } of rules.filter((rule) => CHECKED_AT_THE_PUSH.includes(rule.type))) {
    const { name, mayBypass } = await readRuleset(api, ruleset_id);
    if (mayBypass === false) continue;
    obstacles.push({
      what: `${branch} has the rule "${type}", which landq would bypass and cannot check`,
      fix: `Move it from the ruleset "${name}" to one that landq may not bypass.`,
    });
  }
  return obstacles;
}

function obstaclesOf(branch: string, protection: Protection): Obstacle[] {
  const { rules, classic, hidden } = protection;
  const unknown = [
    ...rules.map(({ type }) => type).filter((type) => !KNOWN_RULES.includes(type)),
    ...reviewRules(protection).flatMap((rule) => unknownSettings(rule, KNOWN_REVIEW_SETTINGS)),
    ...unknownSettings(classic ?? {}, KNOWN_CLASSIC_SETTINGS),
  ];
  const obstacles = [...new Set(unknown)].map((name) => unknownRule(branch, name));
  for (const what of hidden) {
    obstacles.push({
      what: `${branch} has ${what} that landq may not read`,
      fix: 'Give the App "Administration: read", or the account the Admin role.',
    });
  }
  if (classic?.lock_branch?.enabled)
    obstacles.push({ what: `${branch} is locked ("lock_branch")`, fix: 'Unlock it in its protection.' });
  return obstacles;
}

/** GitHub's one verdict says "blocked" for as long as any rule is unmet, including those that only landq meets. */
export function alwaysBlockedBy(protection: Protection): { rule: string; hides: string[] } | undefined {
  const hides = judgedByGitHub(protection);
  if (hides.length === 0) return undefined;
  if (hasRule(protection, 'update')) return { rule: 'the rule "update"', hides };
  const needsOwn = requiredChecks(protection).some(({ context }) => context === OWN_CHECK);
  return needsOwn ? { rule: `the required check "${OWN_CHECK}"`, hides } : undefined;
}

export async function readRules(api: RepoApi, branch: string): Promise<Rules> {
  const protection = await readProtection(api, branch);
  const classicReviews = protection.classic?.required_pull_request_reviews;
  const checks = requiredChecks(protection);
  return {
    requiresPull:
      hasRule(protection, 'pull_request') || hasRule(protection, 'merge_queue') || Boolean(classicReviews),
    approvals: Math.max(
      classicReviews?.required_approving_review_count ?? 0,
      ...reviewRules(protection).map((rule) => rule.required_approving_review_count),
    ),
    checks: checks.map(({ context }) => context),
    // An ID of -1 stands for any App.
    checkApps: new Map(checks.flatMap(({ context, app }) => (app && app > 0 ? [[context, app]] : []))),
    conditions: conditionsOf(api, branch, protection),
    obstacles: [...obstaclesOf(branch, protection), ...(await bypassedPushRules(api, branch, protection))],
  };
}
