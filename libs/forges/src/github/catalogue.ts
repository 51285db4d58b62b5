import { OWN_CHECK } from '@landq/contracts';
import { unknownSettings } from '../rules';
import { hasRule, type Protection, requiredChecks, rulesOfType } from './protection';

/** A rule that only GitHub can judge. */
export interface Delegated {
  /** Its name in GitHub's API, and in `acceptRules`. */
  rule: string;
  /** They complete the sentence "A pull request needs ...". */
  words: string;
  /** GitHub's review decision covers it. Any other shows only in the merge state. */
  isOfReviews?: boolean;
  ruleset?: number;
}

/** GitHub checks these on landq's own commits when it pushes, unless landq may bypass their ruleset. */
export const CHECKED_AT_THE_PUSH = [
  'commit_message_pattern',
  'commit_author_email_pattern',
  'committer_email_pattern',
];

/** These ask nothing of a change that landq pushes to a branch which exists. */
export const INERT_RULES = [
  ...['creation', 'deletion', 'non_fast_forward', 'branch_name_pattern', 'tag_name_pattern'],
  'copilot_code_review',
  // These apply to every push in the repository and its forks, so a pull request's commits have passed them.
  ...['file_path_restriction', 'file_extension_restriction', 'max_file_path_length', 'max_file_size'],
];

// landq reads the rules and settings in these three lists itself. It leaves every other one to GitHub.
const READ_RULES = [
  ...INERT_RULES,
  ...CHECKED_AT_THE_PUSH,
  ...['pull_request', 'required_status_checks', 'required_signatures', 'required_linear_history'],
  ...['update', 'merge_queue'],
];

const READ_REVIEW_SETTINGS = [
  ...['required_approving_review_count', 'required_review_thread_resolution', 'allowed_merge_methods'],
  ...['dismiss_stale_reviews_on_push', 'dismissal_restriction', 'automatic_copilot_code_review_enabled'],
  'require_extra_approval_for_unattributed_changes',
  // These are a classic protection's.
  ...['url', 'dismiss_stale_reviews', 'dismissal_restrictions', 'bypass_pull_request_allowances'],
];

const READ_CLASSIC_SETTINGS = [
  ...['url', 'name', 'enabled', 'protection_url', 'enforce_admins', 'restrictions', 'allow_fork_syncing'],
  ...['allow_force_pushes', 'allow_deletions', 'block_creations', 'lock_branch', 'required_signatures'],
  ...['required_status_checks', 'required_pull_request_reviews', 'required_conversation_resolution'],
  'required_linear_history',
];

const CODE_OWNERS = { words: "its code owners' approval", isOfReviews: true };

/** A rule that is missing here is judged just the same, and is called by its name. */
const WORDS: Record<string, Pick<Delegated, 'words' | 'isOfReviews'>> = {
  workflows: { words: 'a pass of the required workflows' },
  code_scanning: { words: 'a pass of code scanning' },
  code_quality: { words: 'a pass of code quality' },
  code_coverage: { words: 'the required code coverage' },
  license_compliance_scanning: { words: 'a pass of licence scanning' },
  required_deployments: { words: 'the required deployments' },
  required_reviewers: { words: 'its required reviewers' },
  require_code_owner_review: CODE_OWNERS,
  require_code_owner_reviews: CODE_OWNERS,
  require_last_push_approval: { words: 'an approval of its last push', isOfReviews: true },
};

export const delegate = (rule: string, ruleset?: number): Delegated => ({
  rule,
  ruleset,
  ...(WORDS[rule] ?? { words: `what the rule ${JSON.stringify(rule)} asks` }),
});

/** The rules that only GitHub can judge, but for those that an admin has accepted. */
export function delegatedRules(protection: Protection, accepted: string[]): Delegated[] {
  const { rules, classic } = protection;
  const inClassic = [
    ...unknownSettings(classic ?? {}, READ_CLASSIC_SETTINGS),
    ...unknownSettings(classic?.required_pull_request_reviews ?? {}, READ_REVIEW_SETTINGS),
  ];
  return [
    ...rules.flatMap(({ type, ruleset_id }) => (READ_RULES.includes(type) ? [] : delegate(type, ruleset_id))),
    ...rulesOfType(protection, 'pull_request').flatMap(({ parameters = {}, ruleset_id }) =>
      unknownSettings(parameters, READ_REVIEW_SETTINGS).map((name) => delegate(name, ruleset_id)),
    ),
    ...inClassic.map((name) => delegate(name)),
  ].filter(({ rule }) => !accepted.includes(rule));
}

export const wordsOf = (rules: Delegated[]): string[] => [...new Set(rules.map(({ words }) => words))];

/** Names a rule that only landq's own push meets. While there is one, GitHub calls every pull request blocked. */
export function alwaysBlockedBy(protection: Protection): string | undefined {
  if (hasRule(protection, 'update')) return 'the rule "Restrict updates"';
  if (hasRule(protection, 'merge_queue')) return 'the rule "Require merge queue"';
  const needsOwn = requiredChecks(protection).some(({ context }) => context === OWN_CHECK);
  return needsOwn ? `the required check "${OWN_CHECK}"` : undefined;
}

/** With strict checks, GitHub says of a branch that lacks the target's tip only that it is behind. */
export const isStrict = (protection: Protection): boolean =>
  Boolean(protection.classic?.required_status_checks?.strict) ||
  rulesOfType(protection, 'required_status_checks').some(
    ({ parameters }) => parameters?.strict_required_status_checks_policy,
  );
