import { isFinal } from '@landq/contracts';
import { isRefusal } from '@landq/forges';
import { type ForgeRepository, type Standing, standingOf } from '@landq/queue';
import { hashOf, type PullReportRow, pullReports, requestPulls } from '@landq/storage';
import type { Logger } from 'pino';
import { attemptEach } from '../attempt';
import { writeComment } from './comment';
import { type Due, loadDue } from './due';
import { closeLanded, keepCandidate } from './settle';
import { type Stay, storyOf } from './story';
import { commentText, statusOf, type Story } from './text';

/** Past this, news of requests in flight waits for the next round, so that reading the forge is not held up. */
const ROUND_MS = 3_000;
const DRIFT_MS = 2 * 60_000;

interface Round {
  repository: ForgeRepository;
  standing?: Standing;
  /** Goes on when the forge refuses a write, as it does on a locked or deleted pull request. */
  orSkip<T>(write: Promise<T>): Promise<T | undefined>;
}

const hasEnded = ({ request }: Stay): boolean => isFinal(request.status);
const isNews = (stay: Stay): boolean => hasEnded(stay) && stay.link.settledAt === null;

/** An estimate moves all the time, and only a large move is worth a write. */
function expectedFor(report: PullReportRow, story?: Story): number | null {
  const now = story?.request.expectedAt ? Date.parse(story.request.expectedAt) : null;
  const before = report.expectedAt;
  return now && before && Math.abs(now - before) < Math.max(DRIFT_MS, (now - Date.now()) / 4) ? before : now;
}

async function showStatus({ repository, orSkip }: Round, report: PullReportRow, story: Story): Promise<void> {
  const status = statusOf(story);
  const statusHash = hashOf([story.sha, status]);
  // Runway may have just made it a success, for the push. If that is handed back, it is set again.
  if (story.request.status === 'landing')
    return pullReports.update(repository.db, report, { statusHash: null });
  if (statusHash === report.statusHash) return;
  await orSkip((await repository.forge()).setStatus(story.sha, status));
  await pullReports.update(repository.db, report, { statusHash, updatedAt: Date.now() });
}

async function showComment(
  { repository, orSkip }: Round,
  report: PullReportRow,
  story?: Story,
): Promise<void> {
  const { db, queue } = repository;
  const superseded = story && Date.parse(story.request.createdAt) > Number(report.repliedAt);
  const reply = superseded ? null : report.reply;
  const expectedAt = expectedFor(report, story);
  const body = commentText(queue, story, reply, expectedAt);
  const commentHash = hashOf(body);
  if (commentHash === report.commentHash || !(story || reply)) return;
  const commentId = await orSkip(
    writeComment(await repository.forge(), queue, report.pull, report.commentId, body),
  );
  await pullReports.update(db, report, {
    commentId: commentId ?? report.commentId,
    commentHash,
    expectedAt,
    updatedAt: Date.now(),
  });
}

/** What must be true on the forge before the comment says that the request has ended. */
async function windUp(
  { repository, orSkip }: Round,
  { link, request }: Stay,
  othersWait: boolean,
): Promise<void> {
  const { db, config } = repository;
  if (link.byLabel) {
    if (!othersWait) await orSkip((await repository.forge()).removeLabel(link.pull, config.forge.label));
    await requestPulls.update(db, link, { byLabel: false });
  }
  if (!link.keptRef && request.status === 'rejected') {
    await requestPulls.update(db, link, { keptRef: await keepCandidate(repository, request) });
  }
}

async function reportOn(round: Round, { report, stays }: Due): Promise<void> {
  const { repository, standing, orSkip } = round;
  const open = stays.filter((stay) => !hasEnded(stay));
  const news = stays.filter(isNews);
  const shown = news.find(({ request }) => request.status === 'landed') ?? open.at(-1) ?? stays.at(-1);
  for (const stay of news)
    await windUp(
      round,
      stay,
      open.some(({ link }) => link.byLabel),
    );

  const story = shown && (await storyOf(repository, shown, standing));
  for (const stay of news) {
    // A commit that was replaced must not stay pending.
    const other = await storyOf(repository, stay);
    if (other.sha !== story?.sha) await showStatus(round, report, other);
  }
  if (story) await showStatus(round, report, story);
  await showComment(round, report, story);
  if (report.replyDue) await pullReports.update(repository.db, report, { replyDue: false });

  for (const { link, request } of news) {
    const change = request.changes.find(({ pull }) => pull?.number === link.pull);
    const waits =
      request.status === 'landed' &&
      change &&
      (await orSkip(closeLanded(repository, request, change))) === false;
    if (!waits) await requestPulls.update(repository.db, link, { settledAt: Date.now() });
  }
}

/** Brings each pull request's comment, status and state up to date with what is stored. */
export async function reportOnPulls(repository: ForgeRepository, log: Logger): Promise<void> {
  const due = await loadDue(repository);
  if (due.length === 0) return;
  const round: Round = {
    repository,
    standing: await standingOf(repository),
    orSkip: (write) =>
      write.catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        return void log.warn({ fault: error.message }, 'the forge refused a write');
      }),
  };

  const isUrgent = ({ report, stays }: Due): boolean => report.replyDue || stays.some(isNews);
  // One that is about to end would only be written twice.
  const isEnding = ({ stays }: Due): boolean => stays.some((stay) => stay.request.ending && !hasEnded(stay));
  let stopAt: number | undefined;
  await attemptEach(
    [...due.filter(isUrgent), ...due.filter((item) => !isUrgent(item) && !isEnding(item))],
    async (item) => {
      if (!isUrgent(item) && Date.now() > (stopAt ??= Date.now() + ROUND_MS)) return;
      await reportOn(round, item).catch(async (error: unknown) => {
        // It goes to the back of the next round.
        await pullReports.update(repository.db, item.report, { updatedAt: Date.now() });
        throw error;
      });
    },
  );
}
