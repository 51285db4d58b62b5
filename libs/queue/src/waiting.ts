import { holdsSlot, PIPELINE, requestId } from '@landq/contracts';
import { EVERY_SCOPE, explain, type Outlook, type Wait } from '@landq/planner';
import { currentFault } from '@landq/platform-consume';
import {
  batches,
  type BuildRow,
  forgeStates,
  landings,
  type QueueRow,
  queues,
  type RequestRow,
} from '@landq/storage';
import type { Repository } from '@landq/worker';
import { loadSnapshot } from './snapshot';

/** What is known, at one moment, about why a queue's requests wait. */
export interface Standing {
  at: number;
  state: QueueRow;
  budget: number;
  slotsInUse: number;
  outlooks: Map<number, Outlook>;
  builds: Map<number, BuildRow>;
  /** What the remote said when it refused the batch at the front of the runway. */
  refusal?: { batch: number; message: string };
  /** What a message of the pipeline is being retried for. */
  fault?: string;
  /** What keeps the forge from being read. */
  forgeFault?: string;
}

const FRESH_MS = 500;
const latest = new WeakMap<Repository, { lastEvent: number; at: number; standing: Promise<Standing> }>();

function readStanding({ db, queue, config }: Repository): Promise<Standing> {
  return db.consistently(async (sql) => {
    const state = await queues.get(sql, queue);
    const { snapshot, rows } = await loadSnapshot(sql, state, config);
    const front =
      state.openLanding === null ? undefined : (await landings.get(sql, queue, state.openLanding)).batches[0];
    const refused = front ?? snapshot.batches.find(({ alone }) => alone)?.id;
    const message = refused && (await batches.get(sql, queue, refused)).refusal;
    return {
      at: Date.now(),
      state,
      budget: config.buildBudget,
      slotsInUse: rows.filter(({ status }) => holdsSlot(status)).length,
      outlooks: explain(snapshot),
      builds: new Map(rows.map((row) => [row.n, row])),
      refusal: refused && message ? { batch: refused, message } : undefined,
      forgeFault: config.forge && ((await forgeStates.find(sql, queue))?.fault ?? undefined),
      fault: await currentFault(
        sql,
        queue,
        PIPELINE.map(({ name }) => name),
      ),
    };
  });
}

/** Worked out when asked for, since storing it would rewrite every request on every event. Callers share it. */
export async function standingOf(repository: Repository): Promise<Standing> {
  const { lastEvent } = await queues.get(repository.db, repository.queue);
  const known = latest.get(repository);
  if (known && known.lastEvent >= lastEvent && Date.now() - known.at < FRESH_MS) return known.standing;
  const standing = readStanding(repository);
  latest.set(repository, { lastEvent, at: Date.now(), standing });
  return standing;
}

const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim().replace(/\.$/, '');

const pausedSentence = ({ pauseReason }: QueueRow): string =>
  `Waiting for the queue to be resumed${pauseReason ? `, which was paused for: ${oneLine(pauseReason)}` : ''}.`;

function buildSentence({ state, builds }: Standing, n: number, build: number): string {
  const path = builds.get(build)?.batches ?? [];
  const name = (batch: number): string => requestId(state.name, batch);
  const head = path.at(-1) ?? n;
  if (head !== n) return `Waiting for build ${build}, which it shares with ${name(head)}.`;
  const beneath = path.slice(0, -1).map(name);
  const named =
    beneath.length > 3 ? `${beneath.at(-1)} and ${beneath.length - 1} others` : beneath.join(', ');
  return `Waiting for build ${build}, on top of ${named || 'the target'}.`;
}

function slotSentence({ budget, slotsInUse }: Standing): string {
  if (slotsInUse < budget) return 'Waiting for its build to be planned.';
  return `Waiting for ${budget === 1 ? "the queue's only build slot" : `one of the queue's ${budget} build slots`}.`;
}

function dependencySentence(
  queue: string,
  { batch, scope, own }: Extract<Wait, { on: 'dependency' }>,
): string {
  const shared = scope === EVERY_SCOPE ? 'both affect every scope' : `both affect ${scope}`;
  const result = {
    passed: 'Its build passed; waiting',
    failed: 'Its build failed; waiting',
    conflict: 'It does not apply as guessed; waiting',
    unbuilt: 'Waiting',
  };
  return `${result[own]} to learn whether ${requestId(queue, batch)} lands, since ${shared}.`;
}

function sentenceFor(standing: Standing, n: number, wait: Wait): string {
  const { state, refusal } = standing;
  switch (wait.on) {
    case 'resume':
      return pausedSentence(state);
    case 'landing':
    case 'runway':
      if (refusal) {
        const whose =
          refusal.batch === n ? 'its push' : `the push of ${requestId(state.name, refusal.batch)}`;
        return `Waiting for the remote to accept ${whose}, which it refused: "${oneLine(refusal.message)}".`;
      }
      return wait.on === 'landing' || state.openLanding === null
        ? 'Waiting for its push to the target.'
        : 'Waiting for the push ahead of it.';
    case 'slot':
      return slotSentence(standing);
    case 'build':
      return buildSentence(standing, n, wait.build);
    case 'dependency':
      return dependencySentence(state.name, wait);
    case 'target-check':
      return 'Its build failed; waiting for a build of the bare target, to learn whose fault that is.';
    case 'red-target': {
      // With outside CI the cause may be its set-up, such as a check that never starts.
      const { ref, detail } = standing.builds.get(wait.build) ?? {};
      const cause = ref && detail ? ` (${oneLine(detail)})` : '';
      return `Waiting for a fix to the target, which is red: it failed build ${wait.build} by itself${cause}.`;
    }
  }
}

/** The one sentence on what a request in flight waits for. */
export function waitingOn(request: RequestRow, standing?: Standing): string {
  if (request.ending) return 'Waiting for its final status to be recorded.';
  if (standing?.fault) return `Waiting for a fault to pass: ${oneLine(standing.fault)}.`;
  const wait = standing?.outlooks.get(request.n)?.wait;
  const needsForge = request.hold || (wait?.on === 'build' && standing?.builds.get(wait.build)?.ref);
  if (standing?.forgeFault && needsForge)
    return `Waiting for a fault to pass: ${oneLine(standing.forgeFault)}.`;
  if (request.hold) return `Waiting for ${oneLine(request.hold)}.`;
  if (request.heldBy)
    return `Waiting for ${requestId(request.queue, request.heldBy)}, which it was written on top of, to enter the line.`;
  // A dead letter may be what holds it, whatever the planner thinks.
  if (standing?.state.paused && (!wait || standing.state.pauseReason?.startsWith('dead letter'))) {
    return pausedSentence(standing.state);
  }
  if (standing && wait) return sentenceFor(standing, request.n, wait);
  return request.status === 'accepted'
    ? 'Waiting to be fetched and given its place in the line.'
    : 'Waiting for its final status to be recorded.';
}
