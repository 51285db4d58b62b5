import { ForgeFault } from '../fault';
import type { RepoApi } from '../http/repo-api';

/** Reads `fields` of the repository. `declared` are the variables that they use besides its name. */
async function readRepository<Fields>(
  api: RepoApi,
  fields: string,
  declared = '',
  variables: object = {},
): Promise<Fields> {
  const query = `query($owner: String!, $repo: String!${declared}) {
    repository(owner: $owner, name: $repo) { ${fields} } }`;
  const { repository } = await api.client
    .graphql<{ repository: Fields }>(query, { ...api.repo, ...variables })
    .catch((error: Error) => {
      throw error instanceof ForgeFault
        ? error
        : new ForgeFault(`the forge did not answer: ${error.message}`);
    });
  return repository;
}

/** Reads `fields` of one pull request. They may use `$after`, as the cursor of a connection. */
async function readPull<Fields>(api: RepoApi, pull: number, fields: string, after?: string): Promise<Fields> {
  const declared = `, $pull: Int!${fields.includes('$after') ? ', $after: String' : ''}`;
  const selection = `pullRequest(number: $pull) { ${fields} }`;
  return (await readRepository<{ pullRequest: Fields }>(api, selection, declared, { pull, after }))
    .pullRequest;
}

/** The REST API leaves this one setting out of a classic protection. */
const deploymentsOf = (branch: string): string =>
  `ref(qualifiedName: ${JSON.stringify(`refs/heads/${branch}`)}) { branchProtectionRule { requiresDeployments } }`;

type Deployments = { ref: { branchProtectionRule: { requiresDeployments: boolean } | null } | null };

export const requiresDeployments = async (api: RepoApi, branch: string): Promise<boolean> =>
  (await readRepository<Deployments>(api, deploymentsOf(branch))).ref?.branchProtectionRule
    ?.requiresDeployments ?? false;

/** What GitHub says of a pull request. */
export interface Answer {
  /** The head that it speaks of. */
  headRefOid?: string;
  /** It can be null both when no review is required and when one still is. */
  reviewDecision: string | null;
  mergeStateStatus: string;
  requiresDeployments?: boolean;
}

export async function readAnswer(api: RepoApi, pull: number, target: string): Promise<Answer> {
  const fields = `headRefOid reviewDecision mergeStateStatus baseRepository { ${deploymentsOf(target)} }`;
  const { baseRepository, ...answer } = await readPull<Answer & { baseRepository?: Deployments }>(
    api,
    pull,
    fields,
  );
  return { ...answer, ...baseRepository?.ref?.branchProtectionRule };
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
