import type { RepoApi } from '../http/repo-api';
import { type Lack, needsPerson, type Question, type Verdict } from '../rules';
import { alwaysBlockedBy, delegate, type Delegated, delegatedRules, isStrict, wordsOf } from './catalogue';
import { commitsOf } from './conditions';
import { type Answer, readAnswer } from './graphql';
import { appOf, type Protection, requiredChecks, rulesOfType } from './protection';

/** In these merge states no rule blocks a merge. */
const UNBLOCKED = ['CLEAN', 'UNSTABLE', 'HAS_HOOKS'];

/** These merge states may hide BLOCKED, and landq's own landings cause them. So they are no answer. */
const SILENCES: Record<string, string> = {
  BEHIND: 'which it does only once the branch is up to date',
  DIRTY: 'which it does only once its conflicts are resolved',
};

interface Context {
  api: RepoApi;
  protection: Protection;
  accepted: string[];
}

/**
 * Stands in for GitHub where it gives no answer. GitHub wants one more approval for work that it attributes to no
 * person, so this wants one for any pull request that an App or an unknown author had a part in.
 */
async function lackOfExtraApproval(
  { api, protection, accepted }: Context,
  { pull, approvals }: Question,
): Promise<Lack | undefined> {
  const setting = 'require_extra_approval_for_unattributed_changes';
  const counts = rulesOfType(protection, 'pull_request').flatMap(({ parameters }) =>
    (parameters as Record<string, unknown> | undefined)?.[setting]
      ? (parameters?.required_approving_review_count ?? 0)
      : [],
  );
  const usual = Math.max(0, ...counts);
  if (usual === 0 || approvals > usual || accepted.includes(setting)) return undefined;
  const authors = (await commitsOf(api, pull.number)).map(({ author }) => author?.login);
  return [pull.author, ...authors].some((login) => !login || /\[bot\]$|^copilot$/i.test(login))
    ? needsPerson(`1 more approval of #${pull.number}, which has changes that are attributed to no person`)
    : undefined;
}

function rulesToConfirm({ protection, accepted }: Context, question: Question, answer: Answer): Delegated[] {
  const others = [
    ...(answer.requiresDeployments ? [delegate('required_deployments')] : []),
    ...question.unverified.map((name) => ({
      rule: name,
      words: `${JSON.stringify(name)} from the App that must report it`,
    })),
  ];
  return [...delegatedRules(protection, accepted), ...others.filter(({ rule }) => !accepted.includes(rule))];
}

const dismissesApprovals = (protection: Protection): boolean =>
  Boolean(protection.classic?.required_pull_request_reviews?.dismiss_stale_reviews) ||
  rulesOfType(protection, 'pull_request').some(({ parameters }) => parameters?.dismiss_stale_reviews_on_push);

/** GitHub has said no, or is still working its answer out. */
function objectionIn(
  { protection }: Context,
  { pull }: Question,
  { reviewDecision, mergeStateStatus: state }: Answer,
  rules: Delegated[],
): Lack | undefined {
  const name = `#${pull.number}`;
  const list = (some: Delegated[]): string => wordsOf(some).join(', ');
  if (reviewDecision !== null && reviewDecision !== 'APPROVED') {
    const which = list(rules.filter(({ isOfReviews }) => isOfReviews));
    return needsPerson(`a review of ${name} that the forge requires${which && `: ${which}`}`);
  }
  if (UNBLOCKED.includes(state) || state in SILENCES || alwaysBlockedBy(protection)) return undefined;
  if (state === 'UNKNOWN') return { for: 'checks', on: `GitHub to work out whether ${name} may be merged` };
  const open = list(rules.filter(({ isOfReviews }) => !isOfReviews || reviewDecision === null));
  return needsPerson(
    open
      ? `GitHub to confirm that ${name} has ${open}`
      : `GitHub to stop calling ${name} blocked; the end of its page says why`,
  );
}

async function lackOf(context: Context, question: Question): Promise<Lack | undefined> {
  const { api, protection } = context;
  const { pull, confirmed } = question;
  const name = `#${pull.number}`;
  const answer = await readAnswer(api, pull.number, protection.branch);
  const rules = rulesToConfirm(context, question, answer);

  // GitHub judges a pull request by the rules of its base, and forgets its approvals when landq changes that base.
  const isStacked = pull.base !== protection.branch;
  if (rules.length === 0 && (isStacked || (question.wasRetargeted && dismissesApprovals(protection))))
    return lackOfExtraApproval(context, question);
  if (isStacked)
    return needsPerson(
      `${name} to be based on ${protection.branch}, so that GitHub can judge whether it has ${wordsOf(rules).join(', ')}`,
    );
  if ((answer.headRefOid ?? pull.sha) !== pull.sha)
    return { for: 'checks', on: `GitHub to judge the latest push to ${name}` };

  const objection = objectionIn(context, question, answer, rules);
  if (objection?.for === 'person') await confirmed.store([]);
  if (objection) return objection;
  if (UNBLOCKED.includes(answer.mergeStateStatus))
    return void (await confirmed.store(rules.map(({ rule }) => rule)));

  const isApproved = answer.reviewDecision === 'APPROVED';
  const earlier = await confirmed.read();
  const open = rules.filter(
    ({ rule, isOfReviews }) => !(isOfReviews && isApproved) && !earlier.includes(rule),
  );
  if (open.length === 0) return isApproved ? undefined : lackOfExtraApproval(context, question);
  const blocker = alwaysBlockedBy(protection);
  const why = blocker ? `which it cannot with ${blocker}` : SILENCES[answer.mergeStateStatus];
  return needsPerson(`GitHub to confirm that ${name} has ${wordsOf(open).join(', ')}, ${why}`);
}

/** GitHub gives two answers for all of a branch's rules together: a review decision and a merge state. */
export function verdictOn(api: RepoApi, protection: Protection, accepted: string[]): Verdict {
  const demands = wordsOf(delegatedRules(protection, accepted));
  return {
    demands,
    isFleeting: isStrict(protection) && (demands.length > 0 || requiredChecks(protection).some(appOf)),
    lackOf: (question) => lackOf({ api, protection, accepted }, question),
  };
}
