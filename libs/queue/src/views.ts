import {
  type BuildView,
  isFinal,
  isoTime,
  isoTimeOrNull,
  PullView,
  type Receipt,
  requestId,
  type RequestView,
} from '@landq/contracts';
import { type BuildRow, type LandingRow, landings, type RequestRow } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { vouchedBy } from './builds';
import { type Standing, standingOf, waitingOn } from './waiting';

const receiptOf = ({ queue, n, oldTip, newTip, builds, batches }: LandingRow): Receipt => ({
  landing: n,
  oldTip: String(oldTip),
  newTip: String(newTip),
  builds: builds ?? [],
  requests: batches.map((batch) => requestId(queue, batch)),
});

export function requestView(request: RequestRow, standing?: Standing, landing?: LandingRow): RequestView {
  const ending = isFinal(request.status) ? request.ending : null;
  const landsInSec = ending || standing?.fault ? undefined : standing?.outlooks.get(request.n)?.landsInSec;
  return {
    id: requestId(request.queue, request.n),
    status: request.status,
    changes: request.changes.map(({ ref, sha, pull }) => ({
      ref,
      sha,
      ...(pull && { pull: PullView.parse(pull) }),
    })),
    waitingOn: ending ? null : waitingOn(request, standing),
    reason: ending?.reason ?? null,
    landedSha: ending?.landedSha ?? null,
    metadata: request.metadata,
    history: request.history,
    strategy: request.strategy,
    priority: request.priority,
    agentId: request.agentId,
    createdAt: isoTime(request.createdAt),
    endedAt: isoTimeOrNull(request.endedAt),
    expectedAt: standing && landsInSec !== undefined ? isoTime(standing.at + landsInSec * 1000) : null,
    scopes: request.scopes,
    scopeNote: request.scopeNote,
    receipt: ending && landing ? receiptOf(landing) : null,
  };
}

export async function requestViews(repository: Repository, rows: RequestRow[]): Promise<RequestView[]> {
  const { db, queue } = repository;
  const standing = rows.some(({ ending }) => !ending) ? await standingOf(repository) : undefined;
  const numbers = rows.flatMap(({ ending }) => ending?.landing ?? []);
  const pushes =
    numbers.length > 0 ? await landings.select(db, 'WHERE queue = ? AND n IN (?)', [queue, numbers]) : [];
  return rows.map((row) =>
    requestView(
      row,
      standing,
      pushes.find(({ n }) => n === row.ending?.landing),
    ),
  );
}

export async function fullRequestView(repository: Repository, row: RequestRow): Promise<RequestView> {
  return (await requestViews(repository, [row]))[0] as RequestView;
}

export function buildView(build: BuildRow): BuildView {
  const ids = (numbers: number[]): string[] => numbers.map((n) => requestId(build.queue, n));
  const { conflict } = build;
  return {
    id: build.n,
    status: build.status,
    requests: ids(build.batches),
    vouchesFor: ids(vouchedBy(build)),
    scopes: build.covers,
    targetSha: build.targetSha,
    baseSha: build.baseSha,
    headSha: build.headSha,
    ref: build.ref,
    url: build.url,
    detail: conflict
      ? `${ids([conflict.batch])} conflicts in ${conflict.paths.slice(0, 10).join(', ')}`
      : build.detail,
    rerun: build.rerun,
    inPlay: build.live && build.status !== 'stopping',
    createdAt: isoTime(build.createdAt),
    startedAt: isoTimeOrNull(build.startedAt),
    endedAt: isoTimeOrNull(build.endedAt),
  };
}
