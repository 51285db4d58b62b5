import type { TestRepo } from '@landq/testing';

export interface PullState {
  number: number;
  title: string;
  author: string;
  branch: string;
  fork: boolean;
  base: string;
  sha: string;
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  labels: string[];
  updatedAt: string;
  pushedAt?: string;
  labellings: { id: number; name: string; by: string; at: string }[];
  reviews: { id: number; by: string; state: string }[];
  reviewDecision: string | null;
}

export const now = (): string => new Date().toISOString().replace(/\.\d+/, '');

/** One repository as GitHub would keep it, over real git. */
export class GitHubState {
  private lastId = 0;
  readonly pulls: PullState[] = [];
  comments: { id: number; pull: number; by: string; body: string; createdAt: string; updatedAt: string }[] =
    [];
  readonly statuses: { id: number; sha: string; context: string; state: string; description?: string }[] = [];
  readonly checkRuns: { id: number; sha: string; name: string; conclusion: string | null; log: string }[] =
    [];
  readonly runs: { id: number; branch: string; status: string; cancelAsked: boolean }[] = [];
  readonly hooks: { url: string; events: string[] }[] = [];
  rules: { type: string; parameters?: object }[] = [];
  mayBypass = true;
  /** A classic protection, which only an admin may read in full. */
  classic?: { approvals: number; checks: string[]; readable: boolean };
  readonly roles: Record<string, string> = { alice: 'write', bob: 'admin', bot: 'write', mallory: 'read' };
  private syncing: Promise<void> = Promise.resolve();

  constructor(readonly repo: TestRepo) {}

  nextId(): number {
    return ++this.lastId;
  }

  async contains(branch: string, sha: string): Promise<boolean> {
    return (await this.repo.onRemote('for-each-ref', `--contains=${sha}`, `refs/heads/${branch}`)) !== '';
  }

  /** What GitHub does after any push. */
  afterPush(): Promise<void> {
    return (this.syncing = this.syncing.then(() => this.sync()));
  }

  private async sync(): Promise<void> {
    const listed = await this.repo.onRemote('for-each-ref', '--format=%(refname) %(objectname)');
    const refs = new Map(listed.split('\n').map((line) => line.split(' ') as [string, string]));
    for (const pull of this.pulls.filter(({ state }) => state === 'open')) {
      const pullRef = `refs/pull/${pull.number}/head`;
      const sha = refs.get(pull.fork ? pullRef : `refs/heads/${pull.branch}`);
      if (!sha || !refs.has(`refs/heads/${pull.base}`)) {
        pull.state = 'closed';
        continue;
      }
      if (refs.get(pullRef) !== sha) await this.repo.onRemote('update-ref', pullRef, sha);
      const merged = await this.contains(pull.base, sha);
      Object.assign(pull, { sha }, merged && { state: 'merged' });
    }
  }
}
