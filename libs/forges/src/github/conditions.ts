import type { Strategy } from '@landq/contracts';
import type { RepoApi } from '../http/repo-api';
import { type Condition, type Lack, needsPerson } from '../rules';
import { countUnresolvedThreads, readVerdict, requiresDeployments, type ReviewVerdict } from './graphql';

/** In these states no rule blocks a merge. BEHIND and DIRTY are not among them, since each hides BLOCKED. */
const UNBLOCKED = ['CLEAN', 'UNSTABLE', 'HAS_HOOKS'];

const CAUSES: Record<string, string> = {
  BEHIND: ', which it does only once the branch is up to date',
  DIRTY: ', which it does only once its conflicts are resolved',
};

function lackIn({ mergeStateStatus }: ReviewVerdict, pull: number, what: string): Lack | undefined {
  if (UNBLOCKED.includes(mergeStateStatus)) return undefined;
  const on = `GitHub to confirm that #${pull} has ${what}${CAUSES[mergeStateStatus] ?? ''}`;
  // GitHub works the state out in the background, and says UNKNOWN until then.
  return { for: mergeStateStatus === 'UNKNOWN' ? 'checks' : 'person', on };
}

/** For the rules that only GitHub can judge. It gives one verdict on all of a branch's rules together. */
export const unblocked = (api: RepoApi, names: string[]): Condition => ({
  name: names.join(', '),
  needsTargetAsBase: true,
  lackOf: async ({ number }) => lackIn(await readVerdict(api, number), number, names.join(', ')),
});

/** For code owners and the approval of the last push. */
export const reviewed = (api: RepoApi, names: string[]): Condition => ({
  name: names.join(', '),
  needsTargetAsBase: true,
  async lackOf({ number }) {
    const verdict = await readVerdict(api, number);
    if (verdict.reviewDecision === 'APPROVED') return undefined;
    // The decision can be null both when no review is required and when one still is.
    return verdict.reviewDecision === null
      ? lackIn(verdict, number, names.join(', '))
      : needsPerson(`a review of #${number} that the forge requires: ${names.join(', ')}`);
  },
});

/** For a classic protection, which may or may not require deployments. */
export const deployedIfRequired = (api: RepoApi, branch: string): Condition => ({
  async lackOf({ number, base }) {
    if (!(await requiresDeployments(api, number, branch))) return undefined;
    if (base !== branch)
      return needsPerson(`#${number} to be based on ${branch}, which requires deployments`);
    return lackIn(await readVerdict(api, number), number, 'the required deployments');
  },
});

export const conversationsResolved = (api: RepoApi): Condition => ({
  name: 'resolved conversations',
  async lackOf({ number }) {
    const count = await countUnresolvedThreads(api, number);
    const what = count === 1 ? 'conversation' : 'conversations';
    return count > 0 ? needsPerson(`${count} ${what} on #${number} to be resolved`) : undefined;
  },
});

export const strategyAmong = (allowed: Strategy[], rule: string): Condition => ({
  name: `the strategy ${allowed.join(' or ')}`,
  lackOf: async (_, { strategy }) =>
    allowed.includes(strategy)
      ? undefined
      : needsPerson(
          `the strategy ${allowed.join(' or ')}, since the rule "${rule}" does not allow ${strategy}`,
        ),
});

/** A squash lands only landq's own commit. The other strategies may land the author's commits unchanged. */
export const signed = (api: RepoApi): Condition => ({
  name: 'signed commits',
  async lackOf({ number }, { signs, strategy }) {
    if (!signs) return { for: 'rule', on: 'a key in "sign", since the target takes only signed commits' };
    if (strategy === 'squash') return undefined;
    const commits = await api.client.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/commits', {
      ...api.repo,
      pull_number: number,
    });
    const unsigned = commits.find(({ commit }) => !commit.verification?.verified);
    return unsigned && needsPerson(`a verified signature on ${unsigned.sha} of #${number}`);
  },
});
