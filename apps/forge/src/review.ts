import { requestAccepted } from '@landq/contracts';
import { attemptEach } from '@landq/faults';
import { departure, type Pull, type Readiness, readiness, sameLabel, type Terms } from '@landq/forges';
import { publish } from '@landq/platform-publish';
import { endRequest, type ForgeRepository, pinsOf, termsOf } from '@landq/queue';
import {
  findRequests,
  getRequest,
  listUnsettledRequestPulls,
  type LockedQueue,
  type RequestRow,
  updateRequest,
  withQueueLock,
} from '@landq/storage';

const READY: Readiness = { kind: 'ready' };

async function judge(terms: Terms, request: RequestRow, labelled: number[]): Promise<Readiness> {
  const { forge, config, target } = terms;
  const lostLabel = ({ number, labels, state }: Pull): boolean =>
    state === 'open' && labelled.includes(number) && !labels.some((label) => sameLabel(label, config.label));

  let state = READY;
  for (const pin of pinsOf(request.changes)) {
    const pull = await forge.pull(pin.number);
    if (pull && lostLabel(pull)) {
      const message = `The label "${config.label}" was taken off #${pin.number}.`;
      return { kind: 'ended', ending: { status: 'cancelled', reason: { kind: 'cancelled', message } } };
    }
    const ending = departure(pin, pull, target);
    if (ending) return { kind: 'ended', ending };
    // Once it is in the line, its approvals and checks are next read at its landing.
    if (request.hold && state.kind === 'ready') state = await readiness(terms, pin, pull);
  }
  return state;
}

async function record(locked: LockedQueue, n: number, state: Readiness): Promise<void> {
  const { tx, queue } = locked;
  if (state.kind === 'ended') return endRequest(locked, n, state.ending, ['conclude', 'forge']);
  const request = await getRequest(tx, queue, n);
  if (!request.hold || request.ending) return;
  await updateRequest(tx, request, { hold: state.kind === 'waiting' ? state.on : null });
  if (state.kind === 'ready') await publish(tx, requestAccepted, { queue, request: n, cause: [] });
}

/** Lets held requests into the line once they are ready, and ends those whose pull request has left. */
export async function reviewPulls(repository: ForgeRepository): Promise<void> {
  const { db, queue } = repository;
  const links = await listUnsettledRequestPulls(db, queue);
  const open = (
    await findRequests(
      db,
      queue,
      links.map(({ request }) => request),
    )
  ).filter(({ ending }) => !ending);
  if (open.length === 0) return;

  const terms = await termsOf(repository);
  // Requests that wait to enter the line come first, since the others only rarely change.
  await attemptEach(
    [...open.filter(({ hold }) => hold), ...open.filter(({ hold }) => !hold)],
    async (request) => {
      const labelled = links
        .filter((link) => link.request === request.n && link.byLabel)
        .map(({ pull }) => pull);
      const state = await judge(terms, request, labelled);
      const same =
        state.kind === 'waiting' ? state.on === request.hold : state.kind === 'ready' && !request.hold;
      if (!same) await withQueueLock(db, queue, (locked) => record(locked, request.n, state));
    },
  );
}
