import type { Endpoints } from '@octokit/types';
import type { RepoApi } from '../http/repo-api';
import { type Condition, needsPerson } from '../rules';
import { countUnresolvedThreads } from './graphql';

type Commits = Endpoints['GET /repos/{owner}/{repo}/pulls/{pull_number}/commits']['response']['data'];

export const commitsOf = (api: RepoApi, pull_number: number): Promise<Commits> =>
  api.client.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/commits', { ...api.repo, pull_number });

export const conversationsResolved = (api: RepoApi): Condition => ({
  name: 'resolved conversations',
  async lackOf({ pull: { number } }) {
    const count = await countUnresolvedThreads(api, number);
    const what = count === 1 ? 'conversation' : 'conversations';
    return count > 0 ? needsPerson(`${count} ${what} on #${number} to be resolved`) : undefined;
  },
});

/** A squash lands only landq's own commit. The other strategies may land the author's commits unchanged. */
export const signed = (api: RepoApi): Condition => ({
  name: 'signed commits',
  async lackOf({ pull: { number }, strategy }) {
    if (strategy === 'squash') return undefined;
    const unsigned = (await commitsOf(api, number)).find(({ commit }) => !commit.verification?.verified);
    return unsigned && needsPerson(`a verified signature on ${unsigned.sha} of #${number}`);
  },
});
