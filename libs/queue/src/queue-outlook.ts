import { holdsSlot, PIPELINE } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { explain, type Outlook, type Snapshot } from '@landq/planner';
import { currentFault } from '@landq/platform-consume';
import { type BuildRow, findForgeState, getBatch, getLanding, getQueue, type QueueRow } from '@landq/storage';
import type { Repository } from '@landq/worker';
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
  /** The live builds, by number. */
  builds: Map<number, BuildRow>;
  /** What the remote said when it refused the batch that is next to land. */
  refusal?: { batch: number; message: string };
  /** The fault that a message of the pipeline is being retried for. */
  fault?: string;
  /** Why the forge cannot be read. */
  forgeFault?: string;
}

const FRESH_MS = 500;
const cache = new WeakMap<Repository, { lastEvent: number; at: number; outlook: Promise<QueueOutlook> }>();

async function readRefusal(db: Sql, state: QueueRow, snapshot: Snapshot): Promise<QueueOutlook['refusal']> {
  const landing =
    state.openLanding === null ? undefined : await getLanding(db, state.name, state.openLanding);
  const batch = landing?.batches[0] ?? snapshot.batches.find(({ alone }) => alone)?.id;
  if (batch === undefined) return undefined;
  const { refusal } = await getBatch(db, state.name, batch);
  return refusal ? { batch, message: refusal } : undefined;
}

function readOutlook({ db, queue, config }: Repository): Promise<QueueOutlook> {
  return db.consistently(async (view) => {
    const state = await getQueue(view, queue);
    const { snapshot, builds, holds } = await loadSnapshot(view, state, config);
    return {
      at: Date.now(),
      state,
      holds,
      budget: config.buildBudget,
      slotsInUse: builds.filter(({ status }) => holdsSlot(status)).length,
      batches: explain(snapshot),
      builds: new Map(builds.map((build) => [build.n, build])),
      refusal: await readRefusal(view, state, snapshot),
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
export async function outlookOf(repository: Repository): Promise<QueueOutlook> {
  const { lastEvent } = await getQueue(repository.db, repository.queue);
  const cached = cache.get(repository);
  if (cached && cached.lastEvent >= lastEvent && Date.now() - cached.at < FRESH_MS) return cached.outlook;
  const outlook = readOutlook(repository);
  cache.set(repository, { lastEvent, at: Date.now(), outlook });
  return outlook;
}
