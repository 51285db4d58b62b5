import type { Ending } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { TransientFault } from '@landq/faults';
import { EVERY_SCOPE } from '@landq/planner';
import {
  deletePurgedCommits,
  findRecipes,
  getQueue,
  insertPurgedCommits,
  listBatchesInLine,
  listOpenChanges,
  type LockedQueue,
  type QueueRow,
  withQueueLock,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { destinationOf, misdirection, sameDestination } from './destination';
import { endRequest } from './endings';
import { findLandedBetween } from './landed-before';
import { mayHaveLanded, openLanding } from './landings';
import { findPurged } from './purges';
import { scopesVoidedBy } from './reach';
import { recordDirectPush } from './target';

/** The target's full ref. */
export async function targetRef({ queue, config, db, remote }: QueueContext): Promise<string> {
  if (config.target) return `refs/heads/${config.target}`;
  const stored = (await getQueue(db, queue)).defaultBranch;
  if (stored) return stored;

  const found = await remote.defaultBranch();
  if (!found)
    throw new TransientFault(`the remote has no default branch; set "target" for the queue ${queue}`);
  return withQueueLock(db, queue, async ({ state }) => (state.defaultBranch ??= found));
}

/** What one read of the remote showed. `target` is the target's full ref, and `tip` its commit. */
export interface RemoteRefs {
  target: string;
  tip: string;
  refs: Map<string, string>;
}

/** Where the target, and the full refs `others`, stand on the remote now. */
export async function readRemote(queueContext: QueueContext, others: string[] = []): Promise<RemoteRefs> {
  const target = await targetRef(queueContext);
  const refs = await queueContext.remote.refs([target, ...others]);
  const tip = refs.get(target);
  if (!tip)
    throw new TransientFault(`the remote has no branch ${target.replace('refs/heads/', '')} to land on`);
  if (tip.length !== 40)
    throw new TransientFault('the remote uses SHA-256 object IDs, which landq does not support');
  return { target, tip, refs };
}

export async function fetchTip(
  { remote }: QueueContext,
  { target, tip }: Omit<RemoteRefs, 'refs'>,
): Promise<void> {
  const gone = await remote.fetch([{ sha: tip, ref: target }]);
  if (gone.size > 0) throw new TransientFault('the target was rewritten while it was being fetched');
}

/** What a move of the target that landq has no record of has done. */
interface DirectPush {
  scopes: string[];
  purged: string[];
  /** The endings of the requests in flight that it holds. */
  landed: Map<number, Ending>;
  /** The requests that were looked for in it. This is undefined if its commits cannot be listed. */
  lookedFor?: Set<number>;
}

async function numbersInLine(db: Sql, queue: string): Promise<number[]> {
  const batches = await listBatchesInLine(db, queue, Number.MAX_SAFE_INTEGER);
  return batches.map(({ n }) => n).sort((a, b) => a - b);
}

async function examinePush(queueContext: QueueContext, before: QueueRow, to: string): Promise<DirectPush> {
  const from = before.tip;
  const unknown: DirectPush = { scopes: [EVERY_SCOPE], purged: [], landed: new Map() };
  if (from === null || from === to) return unknown;
  const purged = await findPurged(queueContext, before, to);
  if ((await queueContext.remote.fetch([{ sha: from }])).size > 0) return { ...unknown, purged };
  const scopes = await scopesVoidedBy(queueContext, { target: to, from, to });
  const { db, queue } = queueContext;
  const numbers = await numbersInLine(db, queue);
  const landed = await findLandedBetween(queueContext, await findRecipes(db, queue, numbers), from, to);
  return { scopes, purged, landed, lookedFor: new Set(numbers) };
}

/** A restore from a backup puts landed requests back in the line, and may do so while a push is being examined. */
async function hasLineGrown({ tx, queue }: LockedQueue, { lookedFor }: DirectPush): Promise<boolean> {
  return lookedFor !== undefined && (await numbersInLine(tx, queue)).some((n) => !lookedFor.has(n));
}

/**
 * Ends what belonged to the old repository or target. This waits until the new one has been read, so that a mistyped
 * URL or branch only holds the requests.
 */
async function leaveDestination(
  locked: LockedQueue,
  queueContext: QueueContext,
  target: string,
): Promise<void> {
  await deletePurgedCommits(locked.tx, locked.queue);
  for (const request of await listOpenChanges(locked.tx, locked.queue)) {
    const ending = misdirection(queueContext, request, target);
    if (ending) await endRequest(locked, request.n, ending, ['conclude', 'config']);
  }
}

/** Records a direct push if the tip has moved. `before` is the queue as it was stored before the remote was read. */
export async function recordTipIfMoved(
  queueContext: QueueContext,
  before: QueueRow,
  seen: RemoteRefs,
): Promise<void> {
  const destination = destinationOf(queueContext, seen.target);
  const isSamePlace = sameDestination(destination, before.destination);
  if (seen.tip === before.tip && isSamePlace) return;
  await fetchTip(queueContext, seen);
  const push = await examinePush(queueContext, isSamePlace ? before : { ...before, tip: null }, seen.tip);

  const mustLookAgain = await withQueueLock(queueContext.db, queueContext.queue, async (locked) => {
    const { tx, queue, state } = locked;
    // The read may be older than what is stored by now, or may show landq's own push before it is recorded.
    if (state.version !== before.version || mayHaveLanded(await openLanding(locked))) return false;
    if (await hasLineGrown(locked, push)) return true;
    state.destination = destination;
    if (isSamePlace && seen.tip === state.tip) return false;

    if (!isSamePlace) await leaveDestination(locked, queueContext, seen.target);
    await insertPurgedCommits(tx, queue, push.purged);
    for (const [n, ending] of push.landed) await endRequest(locked, n, ending, ['conclude', 'found']);
    await recordDirectPush(locked, queueContext.config, seen.tip, push.scopes);
    return false;
  });
  if (mustLookAgain) await recordTipIfMoved(queueContext, before, seen);
}

/** Reads the remote, and records a direct push if there was one. */
export async function observeTarget(queueContext: QueueContext, others: string[] = []): Promise<RemoteRefs> {
  const before = await getQueue(queueContext.db, queueContext.queue);
  const seen = await readRemote(queueContext, others);
  await recordTipIfMoved(queueContext, before, seen);
  return seen;
}

/** Records the force push that has taken the target's commit `gone` off the remote. */
export async function observeRewrite(queueContext: QueueContext, gone: string): Promise<void> {
  if ((await observeTarget(queueContext)).tip === gone)
    throw new TransientFault('the remote lists a tip that it does not hand out');
}
