import type { Client } from './client';

export const PAGE_SIZE = 100;

export type Params = Record<string, unknown>;

/**
 * Calls the API of one repository. Gitea's API follows GitHub's, so both use the same client. A path is relative to the
 * repository, or to the root of the API if it starts with `//`.
 */
export class RepoApi {
  readonly pageSizeParam: string = 'per_page';
  /** The parameters that name the repository, for calls that go straight to `client`. */
  readonly repo: { owner: string; repo: string };

  constructor(
    readonly client: Client,
    readonly fullName: string,
  ) {
    const [owner = '', repo = ''] = fullName.split('/');
    this.repo = { owner, repo };
  }

  async call<Reply>(method: string, path: string, params: Params = {}): Promise<Reply> {
    const url = path.startsWith('//') ? path.slice(1) : `/repos/${this.fullName}${path}`;
    return (await this.client.request(`${method} ${url}`, params)).data as Reply;
  }

  /** Reads every page of a list. */
  list<Item>(path: string, params: Params = {}): Promise<Item[]> {
    return this.client.paginate<Item>(`GET /repos/${this.fullName}${path}`, {
      ...params,
      per_page: PAGE_SIZE,
    });
  }
}
