import type { Commit } from '@landq/git';

/** The result of fetching the target and a group of requests together. */
export interface Fetched {
  /** The target's full ref. */
  target: string;
  tip: string;
  /** The pinned commits that the remote no longer has. */
  gone: Set<string>;
  /** What each pinned commit has that `tip` lacks. */
  commits: Map<string, Commit[]>;
  /** Landings from this number on may not be in `tip` yet. */
  firstUnseenLanding: number;
}
