import { failuresBefore } from '@landq/planner';
import {
  type BuildView,
  isoTime,
  isoTimeOrNull,
  landingOf,
  PullView,
  type Receipt,
  requestId,
  type RequestView,
} from '@landq/contracts';
import type { Sql } from '@landq/database';
import { type BuildWithJobs, commonView } from '@landq/runs';
import {
  findCulpritsAmong,
  findLandedLandings,
  hasEnded,
  type LandedLanding,
  listActionsDuring,
  type RequestRow,
  vouchedBy,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { historyWith } from './activity';
import { needsOwner } from './needs-owner';
import { outlookFor, outlookOf, type QueueOutlook } from './queue-outlook';
import { timingOf } from './timing/timing';
import { waitingOn } from './waiting-on';

const receiptOf = ({
  queue,
  n,
  oldTip,
  newTip,
  builds,
  jobs,
  batches,
  forgiven,
}: LandedLanding): Receipt => ({
  landing: n,
  oldTip,
  newTip,
  builds,
  jobs,
  requests: batches.map((batch) => requestId(queue, batch)),
  ...(forgiven ?? { reruns: [], quarantined: [] }),
});

export function requestView(
  request: RequestRow,
  outlook?: QueueOutlook,
  landing?: LandedLanding,
): RequestView {
  const ending = hasEnded(request) ? request.ending : null;
  const idOf = (n: number | null): string | null => (n === null ? null : requestId(request.queue, n));
  const { landsInSec, isGuess = false } =
    (!ending && outlook && !outlook.fault && outlookFor(outlook, request)) || {};
  return {
    id: requestId(request.queue, request.n),
    status: request.status,
    changes: request.changes.map(({ ref, sha, pull }) => ({
      ref,
      sha,
      ...(pull && { pull: PullView.parse(pull) }),
    })),
    waitingOn: ending ? null : waitingOn(request, outlook),
    waitsForPerson: !ending && request.holdNeedsPerson,
    needsOwner: needsOwner(request),
    reason: ending?.reason ?? null,
    landedSha: ending?.status === 'landed' ? ending.landedSha : null,
    metadata: request.metadata,
    history: request.history,
    strategy: request.strategy,
    priority: request.priority,
    agentId: request.agentId,
    createdAt: isoTime(request.createdAt),
    endedAt: isoTimeOrNull(request.endedAt),
    expectedAt: outlook && landsInSec !== undefined ? isoTime(outlook.at + landsInSec * 1000) : null,
    expectedIsGuess: isGuess,
    scopes: request.scopes,
    scopeNote: request.scopeNote,
    receipt: ending && landing ? receiptOf(landing) : null,
    destination: request.destination,
    waited: request.timing?.waited ?? null,
    retry: idOf(request.retry),
    revert: idOf(request.revert),
    revertOf: idOf(request.revertOf),
    brokeTarget: null,
  };
}

/** The landings that pushed these requests. */
export const landingsOf = (db: Sql, queue: string, requests: RequestRow[]): Promise<LandedLanding[]> =>
  findLandedLandings(
    db,
    queue,
    requests.flatMap(({ ending }) => landingOf(ending) ?? []),
  );

/** Loads what the requests' views need, once for all of them, and returns a function that makes a view. */
async function loadViewer(
  queueContext: QueueContext,
  requests: RequestRow[],
): Promise<(request: RequestRow) => RequestView> {
  const outlook = requests.some(({ ending }) => !ending) ? await outlookOf(queueContext) : undefined;
  const { db, queue } = queueContext;
  const landings = await landingsOf(db, queue, requests);
  const from = Math.min(...requests.map(({ createdAt }) => createdAt));
  const to = Math.max(...requests.map(({ endedAt }) => endedAt ?? Date.now()));
  const actions = await listActionsDuring(
    db,
    queue,
    requests.map(({ n }) => n),
    from,
    to,
  );
  const culprits = await findCulpritsAmong(
    db,
    queue,
    requests.filter(({ status }) => status === 'landed').map(({ n }) => n),
  );
  const broken = new Map(culprits.map(({ request, validation }) => [request, { validation }]));
  return (request) => ({
    ...requestView(
      request,
      outlook,
      landings.find(({ n }) => n === landingOf(request.ending)),
    ),
    history: historyWith(request, actions),
    brokeTarget: broken.get(request.n) ?? null,
  });
}

export async function requestViews(
  queueContext: QueueContext,
  requests: RequestRow[],
): Promise<RequestView[]> {
  return requests.length === 0 ? [] : requests.map(await loadViewer(queueContext, requests));
}

export async function fullRequestView(queueContext: QueueContext, request: RequestRow): Promise<RequestView> {
  const view = (await loadViewer(queueContext, [request]))(request);
  if (hasEnded(request)) return view;
  return { ...view, waited: (await timingOf(queueContext.db, request, Date.now())).waited };
}

export function buildView({ build, jobs }: BuildWithJobs): BuildView {
  const ids = (numbers: number[]): string[] => numbers.map((n) => requestId(build.queue, n));
  const { conflict, status, tryN } = build;
  const common = commonView({ build, jobs });
  const own = jobs.filter((job) => job.build === build.n);
  return {
    ...common,
    status: status === 'error' ? 'lost' : status,
    requests: ids(build.batches),
    vouchesFor: ids(vouchedBy(build)),
    try: tryN ?? undefined,
    scopes: build.covers ?? [],
    targetSha: build.targetSha,
    detail: conflict
      ? `${tryN ? 'it' : ids([conflict.batch])} conflicts in ${conflict.paths.slice(0, 10).join(', ')}`
      : common.detail,
    rerun: Math.max(0, ...own.map(({ repeats }) => failuresBefore(repeats))),
    inPlay:
      (tryN === null || own.some((job) => job.tryN === null)) &&
      status !== 'stopping' &&
      (build.endedAt === null || own.some((job) => job.status === status && job.standing !== 'retired')),
    startedAt: isoTimeOrNull(build.startedAt),
  };
}
