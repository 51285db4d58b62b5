import { type Params, RepoApi } from '../http/repo-api';

export interface RawBranch {
  protected: boolean;
  required_approvals: number;
  enable_status_check: boolean;
  status_check_contexts: string[] | null;
  user_can_push: boolean;
  user_can_merge: boolean;
  effective_branch_protection_name: string;
}

export interface RawReview {
  id: number;
  user: { login: string } | null;
  /** It is set on a request for a team's review. */
  team: { name: string } | null;
  state: string;
  body: string;
  official: boolean;
  stale: boolean;
  dismissed: boolean;
  submitted_at: string;
}

export class GiteaApi extends RepoApi {
  override readonly pageSizeParam = 'limit';

  /**
   * Reads pages until one is empty, because the server chooses the page size and some lists have no Link
   * header.
   */
  override async list<Item>(path: string, params: Params = {}): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; ; page++) {
      const more = await this.call<Item[] | null>('GET', path, { ...params, page, limit: 50 });
      if (!more?.length) return items;
      items.push(...more);
    }
  }
}
