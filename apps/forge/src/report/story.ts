import { requestId } from '@landq/contracts';
import { requestView, type Standing } from '@landq/queue';
import { type BuildRow, builds, type RequestPullRow, type RequestRow } from '@landq/storage';
import type { Repository } from '@landq/worker';
import type { Story } from './text';

/** One pull request's time in the queue, under one request. */
export interface Stay {
  link: RequestPullRow;
  request: RequestRow;
}

async function buildOf(
  { db, queue }: Repository,
  { n, ending }: RequestRow,
  standing?: Standing,
): Promise<BuildRow | undefined> {
  if (ending?.reason.build) return builds.find(db, queue, ending.reason.build);
  const wait = standing?.outlooks.get(n)?.wait;
  return wait?.on === 'build' ? standing?.builds.get(wait.build) : undefined;
}

export async function storyOf(
  repository: Repository,
  { link, request }: Stay,
  standing?: Standing,
): Promise<Story> {
  const build = await buildOf(repository, request, standing);
  const beneath = build?.batches
    .slice(0, build.batches.indexOf(request.n))
    .map((n) => requestId(request.queue, n));
  return {
    request: requestView(request, standing),
    sha: String(request.changes.find(({ pull }) => pull?.number === link.pull)?.sha),
    build: build && { id: build.n, url: build.url, targetSha: build.targetSha, beneath: beneath ?? [] },
    keptRef: link.keptRef,
  };
}
