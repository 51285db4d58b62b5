import { type Ending, landingOf, requestId } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { type Commit, findRevert, isUndone, type LandedWork } from '@landq/git';
import { bringsBackPurged, builtOnUnlanded, sameDestination } from '@landq/queue';
import { findChangesBySha, findRequests, type PinnedChange, type RequestRow } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import type { Fetched } from './fetched';

type Beneath =
  | { ending: Ending }
  | {
      /** The commits that land through other requests. */
      absorbed: string[];
      /** Those of the requests that are still in flight. */
      requires: number[];
      /** The work of those that have landed. */
      continues: LandedWork[];
    };

type Fate = { kind: 'stands'; work?: LandedWork } | { kind: 'reverted' } | { kind: 'purged'; commit: string };

/** Finds what has become of `sha`, which a request landed under another ID. */
async function fateOf(
  { clone }: QueueContext,
  fetched: Fetched,
  { ending }: RequestRow,
  sha: string,
): Promise<Fate> {
  const { tip } = fetched;
  if (ending?.status !== 'landed' || (landingOf(ending) ?? 0) >= fetched.firstUnseenLanding)
    return { kind: 'stands' };
  const base = await clone.mergeBase(sha, [tip]);
  if (base === undefined) return { kind: 'reverted' };

  const arrival = ending.landedSha;
  const isOnTarget =
    arrival === tip || ((await clone.commitNamed(arrival)) && (await clone.isAncestor(arrival, tip)));
  // A force push may have kept the content, as when it only rewords a message.
  if (!isOnTarget)
    return (await isUndone(clone, base, sha, tip)) ? { kind: 'purged', commit: arrival } : { kind: 'stands' };

  const work = { base, head: sha, arrival };
  const isReverted = (await isUndone(clone, base, sha, tip)) || (await findRevert(clone, work, tip));
  return isReverted ? { kind: 'reverted' } : { kind: 'stands', work };
}

/** Finds the earlier requests whose commits a change was written on top of. */
export async function requestsBeneath(
  queueContext: QueueContext,
  fetched: Fetched,
  request: RequestRow,
  change: PinnedChange,
  commits: Commit[],
): Promise<Beneath> {
  const { db, queue, clone, remote } = queueContext;
  const own = commits.map(({ sha }) => sha).filter((sha) => sha !== change.sha);
  // A stacked pull request's base may have grown since it branched off.
  const base = change.pull?.baseSha;
  const shas = base && !fetched.gone.has(base) ? [...own, base] : own;
  // The lower pull request may also have been rewritten, so that the change holds only its former commits.
  async function forkPoint(sha: string): Promise<string[]> {
    const former = sha === base ? (change.pull?.formerBaseShas ?? []) : [];
    const gone = await remote.fetch(former.map((head) => ({ sha: head })));
    const points: string[] = [];
    for (const head of [sha, ...former.filter((each) => !gone.has(each))]) {
      const point = own.includes(head) ? head : await clone.mergeBase(head, [change.sha]);
      if (point !== undefined && (head === sha || own.includes(point))) points.push(point);
    }
    return points;
  }
  const absorbed: string[] = [];
  const requires: number[] = [];
  const continues: LandedWork[] = [];
  if (shas.length === 0) return { absorbed, requires, continues };

  const pins = (await findChangesBySha(db, queue, shas)).filter((pin) => pin.request < request.n);
  const numbers = pins.map((pin) => pin.request);
  const earlier = (await findRequests(db, queue, numbers)).filter(({ destination }) =>
    sameDestination(destination, request.destination),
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

    // A commit that landed and was reverted counts as part of the change again. Leaving it out would land half the work.
    const fate = landed && (await fateOf(queueContext, fetched, landed, sha));
    if (fate?.kind === 'stands') {
      absorbed.push(...(await forkPoint(sha)));
      if (fate.work && own.includes(sha)) continues.push(fate.work);
    } else if (open?.deferredEnding && onSameRef(open)) {
      throw new TransientFault(
        `the push of ${requestId(queue, open.n)}, which ${change.ref} replaces, has not settled`,
      );
    } else if (open) {
      absorbed.push(...(await forkPoint(sha)));
      requires.push(open.n);
    } else if (fate?.kind === 'purged') {
      return { ending: bringsBackPurged(change.ref, fate.commit) };
    } else if (failed && failed !== landed) {
      return { ending: builtOnUnlanded(queue, failed.n) };
    }
  }
  return { absorbed, requires, continues };
}
