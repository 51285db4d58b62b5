import { changesRequested, requestAccepted } from '@landq/contracts';
import { attemptEach } from '@landq/faults';
import {
  departure,
  type Pin,
  type Pull,
  type Readiness,
  readiness,
  sameName,
  type Terms,
} from '@landq/forges';
import { publish } from '@landq/platform-publish';
import {
  buildEarly,
  endRequest,
  fetchTip,
  findLandedWhileHeld,
  observeTarget,
  type ForgeContext,
  isBranchBeingMoved,
  pinsOf,
  termsOf,
} from '@landq/queue';
import {
  findLinkedRequests,
  getRequest,
  listUnsettledRequestPulls,
  type LockedQueue,
  type PinnedChange,
  type RequestPullRow,
  type RequestRow,
  updateRequest,
  updateRequestPull,
  withQueueLock,
} from '@landq/storage';
import { scheduleOf } from './review-schedule';

const READY: Readiness = { kind: 'ready' };

type Pulls = Map<number, Pull | undefined>;

/** Returns how the request ends, if one of its pull requests has left. */
function departureOf(
  { config, target }: Terms,
  pins: Pin[],
  links: RequestPullRow[],
  pulls: Pulls,
): Readiness | undefined {
  for (const pin of pins) {
    const pull = pulls.get(pin.number);
    const byLabel = links.some((link) => link.pull === pin.number && link.byLabel);
    if (byLabel && pull?.state === 'open' && !pull.labels.some((label) => sameName(label, config.label))) {
      const message = `The label "${config.label}" was taken off #${pin.number}.`;
      return { kind: 'ended', ending: { status: 'cancelled', reason: { kind: 'cancelled', message } } };
    }
    const ending = departure(pin, pull, target);
    if (ending) return { kind: 'ended', ending };
  }
  return undefined;
}

/** landq closes a pull request that it has landed, and a restore from a backup can put its request back in flight. */
async function unlessLanded(
  queueContext: ForgeContext,
  request: RequestRow,
  departed: Readiness,
): Promise<Readiness> {
  // This ends a request that has its place in the line, if it is on the target.
  const seen = await observeTarget(queueContext);
  if (request.status !== 'accepted') return departed;
  await fetchTip(queueContext, seen);
  const ending = await findLandedWhileHeld(queueContext, request, seen.tip);
  return ending ? { kind: 'ended', ending } : departed;
}

async function judge(terms: Terms, pins: Pin[], pulls: Pulls): Promise<Readiness> {
  for (const pin of pins) {
    const state = await readiness(terms, pin, pulls.get(pin.number));
    if (state.kind !== 'ready') return state;
  }
  return READY;
}

/**
 * A commit's message is written when its request enters the line, and a draft is often renamed before that. A fork's
 * author may not add to the description that a writer saw.
 */
function withPresentTexts(change: PinnedChange, pulls: Pulls): PinnedChange {
  const { pull } = change;
  const present = pull && pulls.get(pull.number);
  if (!pull || !present) return change;
  const description = pull.description === undefined || pull.fork ? pull.description : present.description;
  return { ...change, pull: { ...pull, title: present.title, description } };
}

async function record(
  queueContext: ForgeContext,
  locked: LockedQueue,
  n: number,
  state: Readiness,
  pulls: Pulls,
): Promise<void> {
  const { tx, queue } = locked;
  const request = await getRequest(tx, queue, n);
  if (request.ending || isBranchBeingMoved(queueContext, request)) return;
  if (state.kind === 'ended') return endRequest(locked, n, state.ending, ['conclude', 'forge']);
  if (!request.hold) return;
  await updateRequest(tx, request, {
    changes: request.changes.map((change) => withPresentTexts(change, pulls)),
    hold: state.kind === 'waiting' ? state.on : null,
    holdNeedsPerson: state.kind === 'waiting' && state.for === 'person',
  });
  if (state.kind === 'ready') await publish(tx, requestAccepted, { queue, request: n, cause: [] });
  else await buildEarly(locked, queueContext.config, request);
}

/** An agent reads no forge, so the changes that reviewers ask for go to its queue. */
async function announceChangeRequests(
  { db, queue, forge }: ForgeContext,
  request: number,
  pins: Pin[],
): Promise<void> {
  for (const { number: pull } of pins)
    for (const { id: review } of await (await forge()).changeRequests(pull))
      await db.transaction((tx) => publish(tx, changesRequested, { queue, request, pull, review }));
}

/** Lets held requests into the line once they are ready, and ends those whose pull request has left. */
export async function reviewPulls(queueContext: ForgeContext): Promise<void> {
  const { db, queue } = queueContext;
  const allLinks = await listUnsettledRequestPulls(db, queue);
  const linksOf = ({ n }: RequestRow): RequestPullRow[] => allLinks.filter((link) => link.request === n);
  const open = (await findLinkedRequests(db, queue, allLinks)).filter(({ ending }) => !ending);
  if (open.length === 0) return;

  const terms = await termsOf(queueContext);
  const pulls = await terms.forge.pulls(open.flatMap(linksOf).map(({ pull }) => pull));
  const held = open.filter(({ hold }) => hold);
  const schedule = scheduleOf(queueContext, held);

  // Requests that wait to enter the line come first, since the others only rarely change.
  await attemptEach([...held, ...open.filter(({ hold }) => !hold)], async (request) => {
    const links = linksOf(request);
    const pins = pinsOf(queueContext, request);
    // A list may be a moment behind, which is no ground for ending a request.
    if (departureOf(terms, pins, links, pulls))
      for (const { pull } of links) pulls.set(pull, await terms.forge.pull(pull));
    let state = departureOf(terms, pins, links, pulls);
    if (state && links.some(({ pull }) => pulls.get(pull)?.state === 'closed'))
      state = await unlessLanded(queueContext, request, state);

    // Once it is in the line, its approvals and checks are next read at its landing.
    const version = links.map(({ pull }) => pulls.get(pull)?.updatedAt).join();
    if (
      !state &&
      request.hold &&
      (links.some(({ touched }) => touched) || schedule.isDue(request, version))
    ) {
      for (const link of links.filter(({ touched }) => touched))
        await updateRequestPull(db, link, { touched: false });
      state = await judge(terms, pins, pulls);
      if (request.agentId && state.kind === 'waiting')
        await announceChangeRequests(queueContext, request.n, pins);
      schedule.noteJudged(request, version, state);
    }
    const next = state;
    if (next && (next.kind !== 'waiting' || next.on !== request.hold))
      await withQueueLock(db, queue, (locked) => record(queueContext, locked, request.n, next, pulls));
  });
}
