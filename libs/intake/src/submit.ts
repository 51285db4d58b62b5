import {
  forgeDue,
  LIMITS,
  parseAgentId,
  requestAccepted,
  requestId,
  type Submission,
  UserError,
} from '@landq/contracts';
import type { Sql } from '@landq/database';
import { publish } from '@landq/platform-publish';
import { endRequest, fullRefsOf, movedTo, noteFollowUp } from '@landq/queue';
import {
  findAgent,
  findOpenRequestByShas,
  findOpenRequestsOnRefs,
  findRequestByKey,
  findRequests,
  hashOf,
  insertRequestChanges,
  insertRequestPulls,
  insertRequests,
  type LockedQueue,
  type PinnedChange,
  type RequestRow,
  updateRequestPull,
  withQueueLock,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { pinChanges, type Pinned } from './pin';
import type { Purpose } from './pin-pull';

export interface Submitted {
  request: RequestRow;
  /** False when it repeats an earlier request, which `request` then is. */
  created: boolean;
}

const findRepeated = async (db: Sql, queue: string, key?: string): Promise<RequestRow | undefined> =>
  key === undefined ? undefined : findRequestByKey(db, queue, key);

async function requireAgent({ tx, queue }: LockedQueue, agentId: string): Promise<void> {
  const key = parseAgentId(agentId);
  if (key?.queue === queue && (await findAgent(tx, key))) return;
  throw new UserError('unknown-agent', `The queue ${queue} has no agent ${JSON.stringify(agentId)}.`);
}

interface SubmitOptions {
  /** It sees each pinned change, and may throw to refuse it. */
  check?(change: PinnedChange): void;
  purpose?: Purpose;
  /** Set if the actor is an account on the forge, who gave a command there. */
  onForge?: { pull: number; byLabel: boolean };
  /** It runs in the transaction that stores a new request. */
  onAccepted?(locked: LockedQueue, request: RequestRow): Promise<void>;
}

/** Pins the changes and accepts them as a request. */
export async function submit(
  queueContext: QueueContext,
  submission: Submission,
  actor: string,
  { check, purpose = 'land', onForge, onAccepted }: SubmitOptions = {},
): Promise<Submitted> {
  const { db, queue, config, submissions: oneAtATime } = queueContext;
  // The key is looked up before the remote is read, since the branch may be gone by the time of a repeat.
  const repeated = await findRepeated(db, queue, submission.idempotencyKey);
  if (repeated) return { request: repeated, created: false };

  if (queueContext.retired)
    throw new UserError('unknown-queue', `The queue ${queue} is no longer in the config.`);

  // Submissions that arrive during a backlog wait for it to clear, and then share one read of the remote.
  await oneAtATime(() => undefined);
  const pinned = await pinChanges(queueContext, submission.changes, purpose);
  if (check) pinned.changes.forEach(check);
  const whole = { ...submission, strategy: submission.strategy ?? config.strategy };
  return oneAtATime(() =>
    withQueueLock(db, queue, async (locked) => {
      const submitted = await accept(locked, whole, pinned, actor);
      if (onForge && submitted.created) {
        const link = { queue, pull: onForge.pull, request: submitted.request.n };
        await updateRequestPull(locked.tx, link, { submitter: actor, byLabel: onForge.byLabel });
      }
      if (submitted.created) await onAccepted?.(locked, submitted.request);
      return submitted;
    }),
  );
}

async function accept(
  locked: LockedQueue,
  submission: Submission & Pick<RequestRow, 'strategy'>,
  { changes, tip, destination }: Pinned,
  actor: string,
): Promise<Submitted> {
  const { tx, queue, state, now } = locked;
  const { idempotencyKey } = submission;
  const shasHash = hashOf(changes.map(({ sha }) => sha));
  const first =
    (await findRepeated(tx, queue, idempotencyKey)) ?? (await findOpenRequestByShas(tx, queue, shasHash));
  if (first) return { request: first, created: false };

  if (state.inFlight >= LIMITS.requestsInFlight) {
    throw new UserError(
      'queue-full',
      `The queue ${queue} is at its limit of ${LIMITS.requestsInFlight} requests in flight.`,
    );
  }
  if (submission.agentId) await requireAgent(locked, submission.agentId);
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
    destination,
    tipSeen: tip,
    metadata: submission.metadata ?? null,
    agentId: submission.agentId ?? null,
    history: [{ at: new Date(now).toISOString(), status: 'accepted', actor }],
    scopes: null,
    scopeNote: null,
    hold: pulls.size > 0 ? 'its approvals and checks to be read' : null,
    holdNeedsPerson: false,
    heldBy: null,
    ending: null,
    deferredEnding: null,
    authors: null,
    timing: null,
    retry: null,
    revert: null,
    revertOf: null,
    undoes: null,
    awaitsOwner: false,
    createdAt: now,
    endedAt: null,
  };
  await noteFollowUp(tx, request);
  await insertRequests(tx, [request]);
  await insertRequestChanges(tx, [request]);
  locked.events.push({ type: 'request', request: requestId(queue, n), status: 'accepted' });
  await insertRequestPulls(
    tx,
    [...pulls].map((pull) => ({ queue, pull, request: n })),
  );
  const handOff = { queue, request: n, cause: [] };
  await (request.hold ? publish(tx, forgeDue, handOff) : publish(tx, requestAccepted, handOff));
  return { request, created: true };
}

/** A new commit on a ref replaces the request that pinned the old one. */
async function replaceOlder(locked: LockedQueue, changes: PinnedChange[]): Promise<void> {
  const { tx, queue } = locked;
  const open = await findOpenRequestsOnRefs(tx, queue, fullRefsOf(changes));
  for (const older of await findRequests(tx, queue, open)) {
    for (const was of older.changes) {
      const now = changes.find(
        ({ fullRef, sha }) => fullRef !== null && fullRef === was.fullRef && sha !== was.sha,
      );
      if (now) await endRequest(locked, older.n, movedTo(was, now.sha), ['conclude', 'replaced']);
    }
  }
}
