import { requestId } from '@landq/contracts';
import { type QueueOutlook, requestView } from '@landq/queue';
import { type BuildRow, findBuild, type RequestPullRow, type RequestRow } from '@landq/storage';
import type { Repository } from '@landq/worker';
import type { Summary } from './text';

/** A pull request and one of the requests that submitted it. */
export interface PullEntry {
  link: RequestPullRow;
  request: RequestRow;
}

async function buildOf(
  { db, queue }: Repository,
  { n, ending }: RequestRow,
  outlook?: QueueOutlook,
): Promise<BuildRow | undefined> {
  if (ending?.reason.build) return findBuild(db, queue, ending.reason.build);
  const wait = outlook?.batches.get(n)?.wait;
  return wait?.on === 'build' ? outlook?.builds.get(wait.build) : undefined;
}

export async function summaryOf(
  repository: Repository,
  { link, request }: PullEntry,
  outlook?: QueueOutlook,
): Promise<Summary> {
  const change = request.changes.find(({ pull }) => pull?.number === link.pull);
  if (!change) throw new Error(`${requestId(request.queue, request.n)} has no change for #${link.pull}`);
  const build = await buildOf(repository, request, outlook);
  const beneath = build?.batches
    .slice(0, build.batches.indexOf(request.n))
    .map((n) => requestId(request.queue, n));
  return {
    request: requestView(request, outlook),
    sha: change.sha,
    build: build && { id: build.n, url: build.url, targetSha: build.targetSha, beneath: beneath ?? [] },
    keptRef: link.keptRef,
  };
}
