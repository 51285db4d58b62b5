import type { GitHubState, PullState } from './state';

const approvalsOf = ({ reviews }: PullState): number =>
  [...new Map(reviews.map(({ by, state }) => [by, state])).values()].filter((state) => state === 'APPROVED')
    .length;

/** Doc: the enum `MergeStateStatus`. Any unmet rule makes it BLOCKED, even for someone who may bypass that rule. */
function mergeStateOf(state: GitHubState, pull: PullState): string {
  const unmet =
    state.rules.some(({ type }) => type === 'update') ||
    pull.unmet?.length ||
    pull.threads?.includes(false) ||
    approvalsOf(pull) < (state.reviewRule()?.required_approving_review_count ?? 0) ||
    state.requiredChecks().some((name) => !state.hasPassed(pull.sha, name));
  return unmet ? 'BLOCKED' : 'CLEAN';
}

/** Answers a query about one pull request with the fields that it names. Doc: the object `PullRequest`. */
export function answerGraphql(state: GitHubState, query: string, number: number): object {
  const pull = state.pulls[number - 1];
  if (!pull) return { errors: [{ type: 'NOT_FOUND', message: 'Could not resolve to a PullRequest.' }] };
  const fields = {
    reviewDecision: pull.reviewDecision,
    mergeStateStatus: mergeStateOf(state, pull),
    baseRepository: {
      ref: { branchProtectionRule: { requiresDeployments: state.classic?.deployments ?? false } },
    },
    reviewThreads: {
      nodes: (pull.threads ?? []).map((isResolved) => ({ isResolved })),
      pageInfo: { hasNextPage: false, endCursor: null },
    },
    timelineItems: {
      nodes: (pull.rewrites ?? []).map(({ base, head }) =>
        base ? { previousRefName: base } : { beforeCommit: { oid: head } },
      ),
    },
  };
  const pullRequest = Object.fromEntries(Object.entries(fields).filter(([name]) => query.includes(name)));
  return { data: { repository: { pullRequest } } };
}
