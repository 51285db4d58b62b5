import { pageUrl, requestId, type RequestView } from '@landq/contracts';
import { awaitedBy, type ForgeContext, listOf, type QueueOutlook, requestView } from '@landq/queue';
import { leadJobOf } from '@landq/runs';
import {
  type BuildRow,
  findAutoLand,
  findBuild,
  findJobs,
  type JobRow,
  type RequestPullRow,
  type RequestRow,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { namesOf, withPullNumbers } from './names';
import { rivalsOf } from './rivals';

/** A pull request and one of the requests that submitted it. */
export interface PullEntry {
  link: RequestPullRow;
  request: RequestRow;
}

/** What a pull request's comments and status are written from. */
export interface Summary {
  request: RequestView;
  /** What it waits on, or why it ended. */
  message: string;
  /** If it ended in a conflict: the changes that it conflicts with. */
  rivals: string[];
  /** This pull request's commit and author. */
  sha: string;
  author: string;
  /** The request's page on the dashboard. */
  url?: string;
  /** Its running build, or the one that decided it. */
  build?: { id: number; url?: string; targetSha: string; beneath: string[] };
  /** A standing order will submit its next head, or this one again. */
  resubmits?: 'next-head' | 'this-head';
  /** Where the candidate that failed can be fetched. */
  keptRef?: string | null;
}

export interface Sources {
  queueContext: ForgeContext;
  outlook?: QueueOutlook;
  publicUrl?: string;
}

async function buildOf(
  { db, queue }: QueueContext,
  { n, ending }: RequestRow,
  outlook?: QueueOutlook,
): Promise<{ build?: BuildRow; job?: JobRow }> {
  if (!ending?.reason.build) return outlook ? awaitedBy(outlook, n) : {};
  const build = await findBuild(db, queue, ending.reason.build);
  return { build, job: build && leadJobOf(build, await findJobs(db, queue, build.jobs)) };
}

async function resubmissionOf(
  { db, queue }: QueueContext,
  pull: number,
  { n, ending }: RequestRow,
): Promise<Summary['resubmits']> {
  const order = await findAutoLand(db, { queue, pull });
  if (!order?.isOn || order.request === null || ending?.status === 'cancelled') return undefined;
  return ending && (order.handled === null || order.request > n) ? 'this-head' : 'next-head';
}

export async function summaryOf(
  { queueContext, outlook, publicUrl }: Sources,
  { link, request }: PullEntry,
): Promise<Summary> {
  const { queue, n } = request;
  const change = request.changes.find(({ pull }) => pull?.number === link.pull);
  if (!change?.pull) throw new Error(`${requestId(queue, n)} has no change for #${link.pull}`);
  const view = requestView(request, outlook);
  const { build, job } = await buildOf(queueContext, request, outlook);
  const beneath = await namesOf(queueContext, build?.batches.slice(0, build.batches.indexOf(n)) ?? []);
  const paths = view.reason?.paths ?? [];
  const rivals = paths.length > 0 ? await rivalsOf(queueContext, change.sha, paths) : [];
  return {
    request: view,
    rivals,
    message:
      rivals.length > 0
        ? `It conflicts with ${rivals.join(', ')} in ${listOf(paths)}.`
        : await withPullNumbers(queueContext, view.reason?.message ?? view.waitingOn ?? ''),
    sha: change.sha,
    author: change.pull.author,
    url: pageUrl(publicUrl, queue, `requests/${n}`),
    build: build && {
      id: build.n,
      url: job?.url ?? pageUrl(publicUrl, queue, `builds/${build.n}`),
      targetSha: build.targetSha,
      beneath: [...beneath.values()],
    },
    keptRef: link.keptRef,
    resubmits: await resubmissionOf(queueContext, link.pull, request),
  };
}
