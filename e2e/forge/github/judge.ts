import { type Actors, type Classic, LANDQ, type Rule } from './rules';
import type { GitHubState, PullState } from './state';

/** A commit on its way to a branch. */
export interface Push {
  branch: string;
  commit: string;
  login: string;
  isSigned?: boolean;
  isMerge?: boolean;
  committer?: string;
}

type Check = { context: string; integration_id?: number };

/** Doc: "Available rules for rulesets". These take any commit on a branch that exists. */
const HARMLESS = ['creation', 'deletion', 'non_fast_forward', 'copilot_code_review'];

const checksIn = (rules: Rule[]): Check[] =>
  rules.flatMap(({ parameters }) => (parameters?.required_status_checks ?? []) as Check[]);

/** What GitHub makes of the rules of one repository. */
export class Judge {
  constructor(private readonly state: GitHubState) {}

  private classicOf(branch: string): Classic | undefined {
    return branch === 'main' ? this.state.classic : undefined;
  }

  rulesOf = (branch: string): (Rule & { ruleset_id: number })[] =>
    this.state.rulesets
      .filter((ruleset) => ruleset.branch === branch)
      .flatMap(({ id, rules }) => rules.map((rule) => ({ ...rule, ruleset_id: id })));

  hasSetting = (branch: string, name: string): boolean =>
    this.rulesOf(branch).some(({ parameters }) => parameters?.[name]);

  /** Doc: "About protected branches". A required check may be successful, skipped or neutral. */
  private hasPassed(commit: string, { context, integration_id: app }: Check): boolean {
    const isIt = (report: { sha: string; app?: number }): boolean =>
      report.sha === commit && (app === undefined || report.app === app);
    const status = this.state.statuses.findLast((each) => each.context === context && isIt(each));
    const run = this.state.checkRuns.findLast(
      (each) => each.name === context && isIt({ app: 15_368, ...each }),
    );
    return status?.state === 'success' || ['success', 'skipped', 'neutral'].includes(run?.conclusion ?? '');
  }

  private approvalsNeeded({ base, isUnattributed }: PullState): number {
    const inRulesets = this.rulesOf(base).map(({ parameters = {} }) => {
      const count = Number(parameters.required_approving_review_count ?? 0);
      // Public reports agree that this has no effect while no approval is required.
      const isRaised =
        count > 0 && isUnattributed && parameters.require_extra_approval_for_unattributed_changes;
      return isRaised ? count + 1 : count;
    });
    return Math.max(this.classicOf(base)?.approvals ?? 0, ...inRulesets);
  }

  private lacksReview(pull: PullState): boolean {
    const latest = [...new Map(pull.reviews.map(({ by, state }) => [by, state])).values()];
    const needsOwners =
      this.hasSetting(pull.base, 'require_code_owner_review') || this.classicOf(pull.base)?.codeOwners;
    return (
      latest.filter((state) => state === 'APPROVED').length < this.approvalsNeeded(pull) ||
      Boolean(needsOwners && pull.unmet?.includes('code_owners'))
    );
  }

  /** Public reports have it null under rulesets, even where a review is still required. */
  reviewDecisionOf(pull: PullState): string | null {
    if (pull.reviewDecision || !this.classicOf(pull.base)?.approvals) return pull.reviewDecision;
    return this.lacksReview(pull) ? 'REVIEW_REQUIRED' : 'APPROVED';
  }

  /** Whether the pull request itself falls short of a rule. The rules that only a push can meet are left out. */
  fallsShort(pull: PullState): boolean {
    const { base, sha, unmet = [] } = pull;
    const [rules, classic] = [this.rulesOf(base), this.classicOf(base)];
    const checks = [...checksIn(rules), ...(classic?.checks ?? []).map((context) => ({ context }))];
    const isSet = (name: string): boolean =>
      rules.some(({ type }) => type === name) ||
      this.hasSetting(base, name) ||
      (name === 'required_deployments' && Boolean(classic?.deployments));
    return (
      unmet.some(isSet) ||
      (isSet('required_review_thread_resolution') && Boolean(pull.threads?.includes(false))) ||
      this.lacksReview(pull) ||
      checks.some((check) => check.context !== 'landq' && !this.hasPassed(sha, check))
    );
  }

  /**
   * Doc: the enum `MergeStateStatus`. Any unmet rule makes it BLOCKED, even for someone who may bypass that rule. Public
   * reports differ on whether BEHIND hides BLOCKED, so here it does.
   */
  async mergeStateOf(pull: PullState): Promise<string> {
    const { base } = pull;
    const [rules, classic] = [this.rulesOf(base), this.classicOf(base)];
    if (pull.mergeState) return pull.mergeState;
    const isStrict = this.hasSetting(base, 'strict_required_status_checks_policy') || classic?.strict;
    if (isStrict && (await this.state.isBehind(pull))) return 'BEHIND';
    const needsOwn = [...checksIn(rules).map(({ context }) => context), ...(classic?.checks ?? [])].includes(
      'landq',
    );
    const isBlocked =
      this.fallsShort(pull) ||
      rules.some(({ type }) => type === 'update' || type === 'merge_queue') ||
      (needsOwn && !this.hasPassed(pull.sha, { context: 'landq' }));
    return isBlocked ? 'BLOCKED' : 'CLEAN';
  }

  private isAmong({ users = [], teams = [], apps = [] }: Actors, login: string): boolean {
    const members = teams.flatMap((team) => this.state.teams[team] ?? []);
    return [...users, ...members, ...apps.map((slug) => `${slug}[bot]`)].includes(login);
  }

  /** Doc: "About protected branches". An admin is exempt unless it binds admins, and may always pass the restrictions. */
  private classicTakes(classic: Classic, { commit, login }: Push): boolean {
    const isAdmin = this.state.roles[login] === 'admin';
    if (classic.locked) return false;
    if (isAdmin && !classic.bindsLandq) return true;
    return (
      (isAdmin || !classic.restrictions || this.isAmong(classic.restrictions, login)) &&
      this.isAmong(classic.bypassers ?? LANDQ, login) &&
      !classic.deployments &&
      classic.checks.every((context) => this.hasPassed(commit, { context }))
    );
  }

  private ruleTakes(rule: Rule, push: Push): boolean {
    switch (rule.type) {
      case 'required_status_checks':
        return checksIn([rule]).every((check) => this.hasPassed(push.commit, check));
      case 'required_signatures':
        return Boolean(push.isSigned);
      case 'required_linear_history':
        return !push.isMerge;
      case 'committer_email_pattern':
        return Boolean(push.committer?.endsWith(String(rule.parameters?.pattern)));
      default:
        return HARMLESS.includes(rule.type);
    }
  }

  takes(push: Push): boolean {
    const classic = this.classicOf(push.branch);
    const binding = this.state.rulesets.filter(
      ({ branch, bypass }) => branch === push.branch && bypass !== 'always' && bypass !== 'exempt',
    );
    return (
      (!classic || this.classicTakes(classic, push)) &&
      binding.every(({ rules }) => rules.every((rule) => this.ruleTakes(rule, push)))
    );
  }
}
