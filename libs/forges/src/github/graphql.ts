import { ForgeFault } from '../fault';
import type { RepoApi } from '../http/repo-api';

/** Reads `fields` of one pull request. They may use `$after`, as the cursor of a connection. */
async function readPull<Fields>(api: RepoApi, pull: number, fields: string, after?: string): Promise<Fields> {
  const cursor = fields.includes('$after') ? ', $after: String' : '';
  const query = `query($owner: String!, $repo: String!, $pull: Int!${cursor}) {
    repository(owner: $owner, name: $repo) { pullRequest(number: $pull) { ${fields} } } }`;
  const { repository } = await api.client
    .graphql<{ repository: { pullRequest: Fields } }>(query, { ...api.repo, pull, after })
    .catch((error: Error) => {
      throw error instanceof ForgeFault
        ? error
        : new ForgeFault(`the forge did not answer about #${pull}: ${error.message}`);
    });
  return repository.pullRequest;
}

export interface ReviewVerdict {
  reviewDecision: string | null;
  mergeStateStatus: string;
}

export const readVerdict = (api: RepoApi, pull: number): Promise<ReviewVerdict> =>
  readPull(api, pull, 'reviewDecision mergeStateStatus');

/** The REST API leaves this one setting out of a classic protection. */
export async function requiresDeployments(api: RepoApi, pull: number, branch: string): Promise<boolean> {
  type Fields = {
    baseRepository?: { ref: { branchProtectionRule: { requiresDeployments: boolean } | null } | null };
  };
  const name = JSON.stringify(`refs/heads/${branch}`);
  const fields = `baseRepository { ref(qualifiedName: ${name}) { branchProtectionRule { requiresDeployments } } }`;
  const { baseRepository } = await readPull<Fields>(api, pull, fields);
  return baseRepository?.ref?.branchProtectionRule?.requiresDeployments ?? false;
}

export async function countUnresolvedThreads(api: RepoApi, pull: number): Promise<number> {
  type Threads = { nodes: { isResolved: boolean }[]; pageInfo: { hasNextPage: boolean; endCursor: string } };
  const fields =
    'reviewThreads(first: 100, after: $after) { nodes { isResolved } pageInfo { hasNextPage endCursor } }';
  let count = 0;
  for (let after: string | undefined; ;) {
    const { nodes, pageInfo } = (await readPull<{ reviewThreads: Threads }>(api, pull, fields, after))
      .reviewThreads;
    count += nodes.filter(({ isResolved }) => !isResolved).length;
    if (!pageInfo.hasNextPage) return count;
    after = pageInfo.endCursor;
  }
}

export interface Rewrite {
  previousRefName?: string;
  oldBase?: string;
  beforeCommit?: { oid: string } | null;
}

/** The latest changes of base and force pushes, oldest first. The REST API does not say what they replaced. */
export async function readRewrites(api: RepoApi, pull: number): Promise<Rewrite[]> {
  const fields = `timelineItems(last: 100, itemTypes: [BASE_REF_CHANGED_EVENT,
    AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT, HEAD_REF_FORCE_PUSHED_EVENT]) { nodes {
      ... on BaseRefChangedEvent { previousRefName }
      ... on AutomaticBaseChangeSucceededEvent { oldBase }
      ... on HeadRefForcePushedEvent { beforeCommit { oid } } } }`;
  return (await readPull<{ timelineItems: { nodes: Rewrite[] } }>(api, pull, fields)).timelineItems.nodes;
}
