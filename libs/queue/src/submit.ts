import { forgeDue, LIMITS, requestAccepted, requestId, type Submission, UserError } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { publish } from '@landq/platform-publish';
import {
  hashOf,
  type LockedQueue,
  type PinnedChange,
  requestChanges,
  requestPulls,
  type RequestRow,
  requests,
  withQueueLock,
} from '@landq/storage';
import type { Repository } from '@landq/worker';
import pLimit, { type Limit } from 'p-limit';
import { endRequest } from './endings';
import { checkOwner } from './owner';
import { pinChanges, type Pinned } from './pin';
import { requestsNumbered } from './requests';
import { fullRefsOf, movedTo } from './stale';

export interface Submitted {
  request: RequestRow;
  /** False when it repeats an earlier request, which `request` then is. */
  created: boolean;
}

// A burst waits here and not on the queue's row lock, where it would hold every connection that the workers need.
const turns = new WeakMap<Repository, Limit>();

async function withKey(sql: Sql, queue: string, key?: string): Promise<RequestRow | undefined> {
  if (key === undefined) return undefined;
  return (await requests.select(sql, 'WHERE queue = ? AND key_hash = ?', [queue, hashOf(key)]))[0];
}

/** `vet` may refuse a change, by throwing, once it is pinned. */
export async function submit(
  repository: Repository,
  submission: Submission,
  actor: string,
  vet?: (change: PinnedChange) => void,
): Promise<Submitted> {
  const { db, queue, config } = repository;
  // Asked before the remote is, since the branch may be gone by the time that a caller repeats itself.
  const repeated = await withKey(db, queue, submission.idempotencyKey);
  if (repeated) return { request: repeated, created: false };

  const inTurn = turns.get(repository) ?? pLimit(1);
  turns.set(repository, inTurn);
  // Those that arrive behind a backlog go on together when it has cleared, and so share one read of the remote.
  await inTurn(() => undefined);
  const pinned = await pinChanges(repository, submission.changes);
  if (vet) pinned.changes.forEach(vet);
  const whole = { ...submission, strategy: submission.strategy ?? config.strategy };
  return inTurn(() => withQueueLock(db, queue, (locked) => accept(locked, whole, pinned, actor)));
}

async function accept(
  locked: LockedQueue,
  submission: Submission & Pick<RequestRow, 'strategy'>,
  { changes, tip }: Pinned,
  actor: string,
): Promise<Submitted> {
  const { tx, queue, state, now } = locked;
  const { idempotencyKey } = submission;
  const shasHash = hashOf(changes.map(({ sha }) => sha));
  const sameShas =
    'FORCE INDEX (by_shas) WHERE queue = ? AND shas_hash = ? AND ending IS NULL AND deferred_ending IS NULL';
  const first =
    (await withKey(tx, queue, idempotencyKey)) ?? (await requests.select(tx, sameShas, [queue, shasHash]))[0];
  if (first) return { request: first, created: false };

  if (state.inFlight >= LIMITS.requestsInFlight) {
    throw new UserError(
      'queue-full',
      `The queue ${queue} is at its limit of ${LIMITS.requestsInFlight} requests in flight.`,
    );
  }
  if (submission.agentId) await checkOwner(locked, submission.agentId);
  await replaceOlder(locked, changes);

  const pulls = new Set(changes.flatMap(({ pull }) => pull?.number ?? []));
  const n = ++state.lastRequest;
  if (state.inFlight++ === 0) state.progressAt = now;
  const request: RequestRow = {
    queue,
    n,
    status: 'accepted',
    changes,
    strategy: submission.strategy,
    priority: submission.priority ?? 0,
    keyHash: idempotencyKey === undefined ? null : hashOf(idempotencyKey),
    shasHash,
    tipSeen: tip,
    metadata: submission.metadata ?? null,
    agentId: submission.agentId ?? null,
    history: [{ at: new Date(now).toISOString(), status: 'accepted', actor }],
    scopes: null,
    scopeNote: null,
    hold: pulls.size > 0 ? 'its approvals and checks to be read' : null,
    ending: null,
    deferredEnding: null,
    createdAt: now,
    endedAt: null,
  };
  await requests.insert(tx, request);
  await requestChanges.insert(
    tx,
    ...changes.map(({ sha, fullRef }, position) => ({
      queue,
      request: n,
      position,
      sha,
      refHash: fullRef && hashOf(fullRef),
    })),
  );
  locked.events.push({ type: 'request', request: requestId(queue, n), status: 'accepted' });
  await requestPulls.insert(tx, ...[...pulls].map((pull) => ({ queue, pull, request: n })));
  const handOff = { queue, request: n, cause: [] };
  await (request.hold ? publish(tx, forgeDue, handOff) : publish(tx, requestAccepted, handOff));
  return { request, created: true };
}

/** A new commit on a ref replaces the request that pinned the old one. */
async function replaceOlder(locked: LockedQueue, changes: PinnedChange[]): Promise<void> {
  const { tx, queue } = locked;
  const refHashes = fullRefsOf(changes).map(hashOf);
  if (refHashes.length === 0) return;
  const open = await tx.rows<{ n: number }>(
    `SELECT STRAIGHT_JOIN n FROM request_changes pin FORCE INDEX (by_ref)
     JOIN requests ON requests.queue = pin.queue AND requests.n = pin.request
     WHERE pin.queue = ? AND ref_hash IN (?) AND ending IS NULL`,
    [queue, refHashes],
  );

  for (const older of await requestsNumbered(
    tx,
    queue,
    open.map(({ n }) => n),
  )) {
    for (const was of older.changes) {
      const now = changes.find(
        ({ fullRef, sha }) => fullRef !== null && fullRef === was.fullRef && sha !== was.sha,
      );
      if (now) await endRequest(locked, older.n, movedTo(was, now.sha), ['conclude', 'replaced']);
    }
  }
}
