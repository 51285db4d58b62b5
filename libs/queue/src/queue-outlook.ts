import { holdsSlot, PIPELINE } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { explain, type Outlook, type Snapshot } from '@landq/planner';
import { currentFault } from '@landq/platform-consume';
import {
  type BuildRow,
  findBuilds,
  findForgeState,
  type JobRow,
  getLanding,
  getQueue,
  listRefusedBatches,
  type QueueRow,
  type RequestRow,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { readFirstFailures } from './first-failures';
import type { Holds } from './holds/load';
import { loadSnapshot } from './snapshot';

/** What is known, at one moment, about why a queue's requests wait and when they will land. */
export interface QueueOutlook {
  at: number;
  state: QueueRow;
  holds: Holds;
  budget: number;
  slotsInUse: number;
  /** The planner's view of each batch, by its number. */
  batches: Map<number, Outlook>;
  /** The batches after `upTo` are not among them. Each is taken to land `secPerBatch` after the one before. */
  beyond: { upTo: number; secPerBatch: number };
  /** The live jobs and the builds that run them, by number. */
  jobs: Map<number, JobRow>;
  builds: Map<number, BuildRow>;
  /** The end of the log of each job that fails on a target which has never passed. */
  firstFailures: Map<number, string>;
  /** What the remote said when it last refused each batch. */
  refusals: Map<number, string>;
  /** The batch that is being pushed, or else the first that the remote has refused and is not set aside. */
  nextToLand?: number;
  /** The fault that a message of the pipeline is being retried for. */
  fault?: string;
  /** Why the forge cannot be read. */
  forgeFault?: string;
}

/** The job that a request waits for, and its build. */
export function awaitedBy(
  { batches, jobs, builds }: QueueOutlook,
  n: number,
): { job?: JobRow; build?: BuildRow } {
  const wait = batches.get(n)?.wait;
  const job = wait?.on === 'job' ? jobs.get(wait.job) : undefined;
  return { job, build: job && builds.get(job.build) };
}

/** What a request waits for, and when it should land. It returns nothing for one that is not in the line. */
export function outlookFor(
  { batches, beyond }: QueueOutlook,
  { n, status }: RequestRow,
): Outlook | undefined {
  if (n <= beyond.upTo || status !== 'speculating') return batches.get(n);
  const lastSec = batches.get(beyond.upTo)?.landsInSec;
  const landsInSec = lastSec === undefined ? undefined : lastSec + (n - beyond.upTo) * beyond.secPerBatch;
  return { wait: { on: 'slot' }, landsInSec, isGuess: true };
}

/** A status costs the same however long the line is, since only this many batches past the newest build are read. */
const EXPLAINED_BATCHES = 200;

const beyondOf = (
  { batches, budget, maxChangesPerBuild }: Snapshot,
  upTo: number,
): QueueOutlook['beyond'] => ({
  upTo,
  secPerBatch: (batches.at(-1)?.estimateSec ?? 0) / budget / maxChangesPerBuild,
});

const FRESH_MS = 500;

declare module '@landq/worker' {
  interface QueueMemory {
    lastOutlook?: { lastEvent: number; at: number; outlook: Promise<QueueOutlook> };
  }
}

async function readRefusals(
  db: Sql,
  { name, openLanding }: QueueRow,
  snapshot: Snapshot,
  outlooks: Map<number, Outlook>,
): Promise<Pick<QueueOutlook, 'refusals' | 'nextToLand'>> {
  const refused = snapshot.batches.filter(({ alone }) => alone);
  if (refused.length === 0) return { refusals: new Map() };
  const landing = openLanding === null ? undefined : await getLanding(db, name, openLanding);
  return {
    refusals: new Map((await listRefusedBatches(db, name)).map(({ n, refusal }) => [n, refusal ?? ''])),
    nextToLand:
      landing?.batches[0] ?? refused.find(({ id }) => outlooks.get(id)?.wait.on !== 'other-push')?.id,
  };
}

function readOutlook({ db, queue, config }: QueueContext): Promise<QueueOutlook> {
  return db.consistently(async (view) => {
    const state = await getQueue(view, queue);
    const { snapshot, jobs, holds, upTo } = await loadSnapshot(view, state, config, EXPLAINED_BATCHES);
    const batches = explain(snapshot);
    return {
      at: Date.now(),
      state,
      holds,
      budget: config.buildBudget,
      slotsInUse: jobs.filter(({ status }) => holdsSlot(status)).length,
      batches,
      beyond: beyondOf(snapshot, upTo),
      jobs: new Map(jobs.map((job) => [job.n, job])),
      builds: await findBuilds(
        view,
        queue,
        jobs.map(({ build }) => build),
      ),
      firstFailures: await readFirstFailures(view, state, jobs, batches),
      ...(await readRefusals(view, state, snapshot, batches)),
      forgeFault: config.forge && ((await findForgeState(view, queue))?.fault ?? undefined),
      fault: await currentFault(
        view,
        queue,
        PIPELINE.map(({ name }) => name),
      ),
    };
  });
}

/** It is computed on demand and cached briefly, since storing it would rewrite every request on every event. */
export async function outlookOf(queueContext: QueueContext): Promise<QueueOutlook> {
  const { lastEvent } = await getQueue(queueContext.db, queueContext.queue);
  const cached = queueContext.memory.lastOutlook;
  if (cached && cached.lastEvent >= lastEvent && Date.now() - cached.at < FRESH_MS) return cached.outlook;
  const outlook = readOutlook(queueContext);
  queueContext.memory.lastOutlook = { lastEvent, at: Date.now(), outlook };
  return outlook;
}
