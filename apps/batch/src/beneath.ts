import { type Ending, landingOf, requestId } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { type Commit, isUndone } from '@landq/git';
import { builtOnUnlanded } from '@landq/queue';
import { findChangesBySha, findRequests, type PinnedChange, type RequestRow } from '@landq/storage';
import type { Repository } from '@landq/worker';
import type { Fetched } from './fetched';

/** `absorbed` are the commits that land through other requests, and `requires` those of the requests still in flight. */
type Beneath = { ending: Ending } | { absorbed: string[]; requires: number[] };

/** A commit that landed and was reverted counts as part of the change again. Leaving it out would land half the work. */
async function stillLanded(
  { clone }: Repository,
  fetched: Fetched,
  { ending }: RequestRow,
  sha: string,
): Promise<boolean> {
  if ((landingOf(ending) ?? 0) >= fetched.firstUnseenLanding) return true;
  const base = await clone.mergeBase(sha, [fetched.tip]);
  return base !== undefined && !(await isUndone(clone, base, sha, fetched.tip));
}

/** Finds the earlier requests whose commits a change was written on top of. */
export async function requestsBeneath(
  repository: Repository,
  fetched: Fetched,
  request: RequestRow,
  change: PinnedChange,
  commits: Commit[],
): Promise<Beneath> {
  const { db, queue, clone } = repository;
  const own = commits.map(({ sha }) => sha).filter((sha) => sha !== change.sha);
  // A stacked pull request's base may have grown since it branched off.
  const base = change.pull?.baseSha;
  const shas = base && !fetched.gone.has(base) ? [...own, base] : own;
  const forkPoint = async (sha: string): Promise<string[]> =>
    own.includes(sha) ? [sha] : [(await clone.mergeBase(sha, [change.sha])) ?? []].flat();
  const absorbed: string[] = [];
  const requires: number[] = [];
  if (shas.length === 0) return { absorbed, requires };

  const pins = (await findChangesBySha(db, queue, shas)).filter((pin) => pin.request < request.n);
  const earlier = await findRequests(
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
    // A request that ended before this one was submitted is no dependency, since the author kept its commits knowingly.
    const failed = holders.findLast(
      (other) => !onSameRef(other) && (other.endedAt ?? Infinity) > request.createdAt,
    );

    if (landed && (await stillLanded(repository, fetched, landed, sha))) {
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
