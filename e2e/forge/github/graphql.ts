import { Judge } from './judge';
import type { GitHubState } from './state';

/** Answers a query about the repository or one pull request with the fields that it names. Doc: the object `PullRequest`. */
export async function answerGraphql(state: GitHubState, query: string, number?: number): Promise<object> {
  const ref = {
    branchProtectionRule: state.classic ? { requiresDeployments: state.classic.deployments ?? false } : null,
  };
  if (number === undefined) return { data: { repository: { ref } } };
  const pull = state.pulls[number - 1];
  if (!pull) return { errors: [{ type: 'NOT_FOUND', message: 'Could not resolve to a PullRequest.' }] };
  const fields = {
    headRefOid: pull.sha,
    reviewDecision: new Judge(state).reviewDecisionOf(pull),
    mergeStateStatus: await new Judge(state).mergeStateOf(pull),
    baseRepository: { ref },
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
