import { isFinal } from '@landq/contracts';
import { isRefusal } from '@landq/forges';
import type { ForgeRepository } from '@landq/repository';
import { type Standing, standingOf } from '@landq/requests';
import { hashOf, type PullReportRow, pullReports, requestPulls, requestsNumbered } from '@landq/storage';
import type { Logger } from 'pino';
import { writeComment } from './comment';
import { closeLanded, keepCandidate } from './settle';
import { type Stay, storyOf } from './story';
import { commentText, type Story, statusOf } from './text';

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
  // Runway may have just made it a success, for the push.
  if (statusHash === report.statusHash || story.request.status === 'landing') return;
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

async function reportOn(round: Round, report: PullReportRow, stays: Stay[]): Promise<void> {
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

/** The pull requests that have a request in flight, an end not yet told, or a command not yet answered. */
async function loadDue({ db, queue }: ForgeRepository): Promise<{ report: PullReportRow; stays: Stay[] }[]> {
  const due = await db.rows<{ pull: number }>(
    `SELECT pull FROM request_pulls WHERE queue = ? AND settled_at IS NULL
     UNION SELECT pull FROM pull_reports WHERE queue = ? AND reply_due = TRUE`,
    [queue, queue],
  );
  const pulls = due.map(({ pull }) => pull);
  if (pulls.length === 0) return [];
  await db.run(
    'INSERT INTO pull_reports (queue, pull, updated_at) VALUES ? ON DUPLICATE KEY UPDATE pull = pull',
    [pulls.map((pull) => [queue, pull, 0])],
  );

  const theirs = 'WHERE queue = ? AND pull IN (?)';
  const links = await requestPulls.select(db, `${theirs} ORDER BY request`, [queue, pulls]);
  const rows = await requestsNumbered(
    db,
    queue,
    links.map(({ request }) => request),
  );
  const byNumber = new Map(rows.map((row) => [row.n, row]));
  const stays = new Map<number, Stay[]>(pulls.map((pull) => [pull, []]));
  for (const link of links) {
    const request = byNumber.get(link.request);
    if (request) stays.get(link.pull)?.push({ link, request });
  }
  const reports = await pullReports.select(db, `${theirs} ORDER BY updated_at, pull`, [queue, pulls]);
  return reports.map((report) => ({ report, stays: stays.get(report.pull) ?? [] }));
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

  const urgent = due.filter(({ report, stays }) => report.replyDue || stays.some(isNews));
  for (const { report, stays } of urgent) await reportOn(round, report, stays);
  const stopAt = Date.now() + ROUND_MS;
  for (const { report, stays } of due.filter((item) => !urgent.includes(item))) {
    // One that is about to end would only be written twice.
    const ending = stays.some((stay) => stay.request.ending && !hasEnded(stay));
    if (Date.now() < stopAt && !ending) await reportOn(round, report, stays);
  }
}
