import type { PullView } from '@landq/contracts';

export interface Pull extends PullView {
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  sha: string;
  base: string;
  labels: string[];
  description: string;
  updatedAt: number;
  /** When its repository was last pushed to, if the forge reports that. */
  pushedAt?: number;
}
