import { type Ending, requestId } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { type Commit, isUndone } from '@landq/git';
import { builtOnUnlanded, requestsNumbered } from '@landq/queue';
import { type PinnedChange, requestChanges, type RequestRow } from '@landq/storage';
import type { Repository } from '@landq/worker';
import type { Ground } from './examine';

type Beneath = { ending: Ending } | { absorbed: string[]; requires: number[] };

/** A landed commit that was then reverted is the change's own again: leaving it out would land half the work. */
async function stillLanded(
  { clone }: Repository,
  ground: Ground,
  { ending }: RequestRow,
  sha: string,
): Promise<boolean> {
  if ((ending?.landing ?? 0) >= ground.firstUnseenLanding) return true;
  const base = await clone.mergeBase(sha, [ground.tip]);
  return base !== undefined && !(await isUndone(clone, base, sha, ground.tip));
}

/** Finds the earlier requests whose commits a change was written on top of. */
export async function requestsBeneath(
  repository: Repository,
  ground: Ground,
  request: RequestRow,
  change: PinnedChange,
  commits: Commit[],
): Promise<Beneath> {
  const { db, queue, clone } = repository;
  const own = commits.map(({ sha }) => sha).filter((sha) => sha !== change.sha);
  // A stacked pull request's base may have grown since it branched off.
  const base = change.pull?.baseSha;
  const shas = base && !ground.gone.has(base) ? [...own, base] : own;
  const forkPoint = async (sha: string): Promise<string[]> =>
    own.includes(sha) ? [sha] : [(await clone.mergeBase(sha, [change.sha])) ?? []].flat();
  const absorbed: string[] = [];
  const requires: number[] = [];
  if (shas.length === 0) return { absorbed, requires };

  const pins = await requestChanges.select(
    db,
    'FORCE INDEX (by_sha) WHERE queue = ? AND sha IN (?) AND request < ?',
    [queue, shas, request.n],
  );
  const earlier = await requestsNumbered(
    db,
    queue,
    pins.map((pin) => pin.request),
  );

  for (const sha of new Set(pins.map((pin) => pin.sha))) {
    const holders = earlier.filter(({ changes }) => changes.some((pinned) => pinned.sha === sha));
    const onSameRef = ({ changes }: RequestRow): boolean =>
      changes.some(
        (pinned) => pinned.sha === sha && pinned.fullRef !== null && pinned.fullRef === change.fullRef,
      );
    const landed = holders.findLast(({ ending }) => ending?.status === 'landed');
    const open = holders.findLast(({ ending }) => !ending);
    // One that had ended before this was submitted is no dependency: its commits were taken over knowingly.
    const failed = holders.findLast(
      (other) => !onSameRef(other) && (other.endedAt ?? Infinity) > request.createdAt,
    );

    if (landed && (await stillLanded(repository, ground, landed, sha))) {
      absorbed.push(...(await forkPoint(sha)));
    } else if (open?.deferredEnding && onSameRef(open)) {
      throw new TransientFault(
        `the push of ${requestId(queue, open.n)}, which ${change.ref} replaces, has not settled`,
      );
    } else if (open) {
      absorbed.push(...(await forkPoint(sha)));
      requires.push(open.n);
    } else if (failed && failed !== landed) {
      return { ending: builtOnUnlanded(queue, failed.n) };
    }
  }
  return { absorbed, requires };
}
