import { OWN_CHECK } from '@landq/contracts';
import { quoted } from '../checks';
import { describePusher, ok, problem, PUSH_AS_SELF, warning } from '../findings';
import type { Finding, Intent } from '../forge';
import type { RepoApi } from '../http/repo-api';
import { accountOf, isAmong, isBypassActor, passesRestrictions } from './actors';
import { CHECKED_AT_THE_PUSH, INERT_RULES } from './catalogue';
import {
  appOf,
  type CheckRule,
  checksOfRules,
  classicChecks,
  mayBypass,
  type Protection,
  readRuleset,
  readRulesOf,
  type Rule,
  type Ruleset,
} from './protection';

/** The push that `landq doctor` asks about. */
export interface Push {
  api: RepoApi;
  protection: Protection;
  intent: Intent;
  /** landq's own account. */
  login: string;
  requiresDeployments: boolean;
}

/** landq's own commit can meet these. Every other rule stops a push by anyone who may not bypass it. */
const MET_BY_A_PUSH = [
  ...INERT_RULES,
  ...CHECKED_AT_THE_PUSH,
  ...['required_status_checks', 'required_signatures', 'required_linear_history'],
];

const stops = (message: string, fix: string): Finding => problem('protection', message, fix);

const nameOfPusher = ({ intent: { pusher }, login }: Push): string =>
  pusher ? describePusher(pusher) : login;

/** Checks that bind a push must have passed on the very commit that is pushed. */
function checksOnPush({ intent, login }: Push, what: string, checks: CheckRule[], fix: string): Finding[] {
  // A token cannot report landq's own status in the name of an App.
  const isSetByLandq = (check: CheckRule): boolean =>
    check.context === OWN_CHECK && (!appOf(check) || login.endsWith('[bot]'));
  const names = checks.filter((check) => !isSetByLandq(check)).map(({ context }) => context);
  const absent = names.filter((name) => !intent.checksOfPushes.includes(name));
  const requires = (some: string[]): string => `${what} requires ${quoted(some)} on every pushed commit`;
  if (absent.length > 0) return [stops(`${requires(absent)}, and landq pushes commits that lack that.`, fix)];
  return names.length > 0
    ? [
        warning(
          'protection',
          `${requires(names)}, which a commit lacks if its build was repeated or reused.`,
          fix,
        ),
      ]
    : [];
}

/** A classic protection has no bypass list for its checks. Only an admin may be exempt, and an App is never one. */
async function classicFindings(push: Push): Promise<Finding[]> {
  const { api, protection, intent, login } = push;
  const { branch, classic } = protection;
  if (!classic) return [];
  const what = `The classic protection of ${branch}`;
  const account = intent.pusher ? intent.pusher.account : login;
  const isExempt =
    account !== undefined &&
    !classic.enforce_admins?.enabled &&
    (await accountOf(api, account)).role === 'admin';
  if (isExempt) return [];

  const name = nameOfPusher(push);
  const { restrictions, required_pull_request_reviews: reviews } = classic;
  const useRuleset = (needs: string): string =>
    `Require ${needs} in a ruleset instead, and put ${name} on its bypass list.`;
  const findings = checksOnPush(push, what, classicChecks(protection), useRuleset('the checks'));
  if (push.requiresDeployments)
    findings.push(stops(`${what} requires a deployment of every pushed commit.`, useRuleset('deployments')));
  const fix = account
    ? `In that protection, allow ${name} to push and to bypass required pull requests.`
    : PUSH_AS_SELF;
  const mayPush = !restrictions || (account && (await passesRestrictions(api, restrictions, account)));
  const maySkipReviews =
    !reviews || (account && (await isAmong(api, reviews.bypass_pull_request_allowances ?? {}, account)));
  if (!mayPush || !maySkipReviews)
    findings.push(stops(`${what} does not name ${name} as one who may push.`, fix));
  return findings;
}

/** Returns nothing if landq cannot tell, since GitHub says only whether the caller itself may bypass a ruleset. */
async function bypasses({ api, intent: { pusher } }: Push, ruleset: Ruleset): Promise<boolean | undefined> {
  if (!pusher) return mayBypass(ruleset);
  const actors = ruleset.actors?.filter(({ bypass_mode }) => bypass_mode !== 'pull_request');
  if (pusher.isDeployKey) return actors?.some(({ actor_type }) => actor_type === 'DeployKey');
  return pusher.account === undefined ? undefined : isBypassActor(api, actors, pusher.account);
}

/** Whether a rule on committers' addresses refuses this one. */
function refusesCommitter(rule: Rule, address: string): boolean {
  if (rule.type !== 'committer_email_pattern' || !rule.parameters) return false;
  const { operator, pattern, negate = false } = rule.parameters;
  const tests = {
    starts_with: () => address.startsWith(pattern),
    ends_with: () => address.endsWith(pattern),
    contains: () => address.includes(pattern),
    regex: () =>
      new RegExp(pattern.replace('(?i)', '').replace('\\A', '^').replace('\\z', '$'), 'i').test(address),
  };
  try {
    return tests[operator]() === negate;
  } catch {
    // GitHub's patterns have forms that JavaScript lacks.
    return false;
  }
}

async function rulesetFindings(push: Push, id: number | undefined): Promise<Finding[]> {
  const { api, protection, intent } = push;
  const rules = protection.rules.filter(({ ruleset_id }) => ruleset_id === id);
  const ruleset = await readRuleset(api, id);
  const [what, name] = [`The ruleset "${ruleset.name}"`, nameOfPusher(push)];
  const passes = await bypasses(push, ruleset);
  const hasPatterns = rules.some(({ type }) => CHECKED_AT_THE_PUSH.includes(type));
  if (intent.pusher && passes !== false && hasPatterns)
    return [
      stops(
        `${what} has patterns for commits, which git may bypass, since it pushes as ${name}.`,
        PUSH_AS_SELF,
      ),
    ];
  if (passes) return [];

  const fix = passes === false ? `Add ${name} to its bypass list, with "Always allow".` : PUSH_AS_SELF;
  if (rules.some(({ type }) => !MET_BY_A_PUSH.includes(type))) {
    const message =
      passes === false
        ? `${what} stops the pushes of ${name} to ${protection.branch}.`
        : `git pushes as ${name}, and landq cannot see whether that may bypass the ruleset "${ruleset.name}".`;
    return [stops(message, fix)];
  }
  const findings = checksOnPush(push, what, checksOfRules(rules), fix);
  if (rules.some((rule) => refusesCommitter(rule, intent.committer)))
    findings.push(
      stops(
        `${what} refuses commits by ${intent.committer}.`,
        'Set "committer" to an address that it allows.',
      ),
    );
  return findings;
}

async function deletionFindings(push: Push): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { type, ruleset_id } of (await readRulesOf(push.api, push.intent.candidateBranch)) ?? []) {
    const ruleset = type === 'deletion' ? await readRuleset(push.api, ruleset_id) : undefined;
    if (ruleset && !(await bypasses(push, ruleset)))
      findings.push(
        warning(
          'protection',
          `The ruleset "${ruleset.name}" keeps landq from deleting its branches.`,
          'Exclude landq/**/* from it.',
        ),
      );
  }
  return findings;
}

/** Finds what would stop landq's push to the target, without pushing. */
export async function checkPushRights(push: Push): Promise<Finding[]> {
  const { branch, rules } = push.protection;
  const findings = await classicFindings(push);
  for (const id of new Set(rules.map(({ ruleset_id }) => ruleset_id)))
    findings.push(...(await rulesetFindings(push, id)));
  findings.push(...(await deletionFindings(push)));
  return findings.length > 0
    ? findings
    : [ok('protection', `No rule stops the pushes of ${nameOfPusher(push)} to ${branch}.`)];
}
