import type { ForgeConfig } from '@landq/config';
import { type Client, createClient } from '../http/client';

type Params = Record<string, unknown>;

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

/**
 * Calls Gitea's API, which is similar enough to GitHub's to use the same client. A path is relative to the
 * repository, or to the root of the API if it starts with `//`.
 */
export class GiteaApi {
  private readonly client: Client;

  constructor(
    private readonly config: ForgeConfig,
    header: () => Promise<string>,
    timeoutMs: number,
  ) {
    this.client = createClient(`${config.url}/api/v1`, { header }, timeoutMs);
  }

  async call<Reply>(method: string, path: string, params: Params = {}): Promise<Reply> {
    const url = path.startsWith('//') ? path.slice(1) : `/repos/${this.config.repo}${path}`;
    return (await this.client.request(`${method} ${url}`, params)).data as Reply;
  }

  /**
   * Reads pages until one is empty, because the server chooses the page size and some lists have no Link
   * header.
   */
  async list<Item>(path: string, params: Params = {}): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; ; page++) {
      const more = await this.call<Item[] | null>('GET', path, { ...params, page, limit: 50 });
      if (!more?.length) return items;
      items.push(...more);
    }
  }
}
