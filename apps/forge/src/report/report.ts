import { attemptEach } from '@landq/faults';
import { isRefusal } from '@landq/forges';
import { type ForgeContext, outlookOf } from '@landq/queue';
import { hasEnded, hashOf, type PullReportRow, updatePullReport, updateRequestPull } from '@landq/storage';
import type { Context } from '@landq/worker';
import { answerRefused } from './answers';
import { closeLanded, keepCandidate } from './close';
import { writeStatusComment } from './comment';
import { type Due, loadDue } from './due';
import { announceRejection } from './rejection';
import { type PullEntry, type Sources, type Summary, summaryOf } from './summary';
import { commentText, statusOf } from './text';

/** After this long, updates about requests in flight wait for the next round, so that reads are not held up. */
const ROUND_MS = 3_000;
const DRIFT_MS = 2 * 60_000;
/** Each landing changes what all the others wait on. Past this many, their comments share a steady pace of edits. */
const MANY_PULLS = 10;
const EDIT_PACE_MS = 20_000;

interface Round extends Sources {
  /** How long a comment is left as it is, unless the request's status has changed too. */
  restMs: number;
  /** Returns nothing if the forge refuses the write, as it does on a locked or deleted pull request. */
  orSkip<T>(write: Promise<T>): Promise<T | undefined>;
}

const entryHasEnded = ({ request }: PullEntry): boolean => hasEnded(request);
const isUnreportedEnd = (entry: PullEntry): boolean => entryHasEnded(entry) && entry.link.settledAt === null;

/** An estimate moves all the time, and only a large move is worth a write. */
function expectedFor(report: PullReportRow, summary: Summary): number | null {
  const now = summary.request.expectedAt ? Date.parse(summary.request.expectedAt) : null;
  const before = report.expectedAt;
  return now && before && Math.abs(now - before) < Math.max(DRIFT_MS, (now - Date.now()) / 4) ? before : now;
}

/** Changes the stored report, and the copy that the rest of the round reads. */
async function save(
  { queueContext }: Round,
  report: PullReportRow,
  changes: Partial<PullReportRow>,
): Promise<void> {
  await updatePullReport(queueContext.db, report, changes);
  Object.assign(report, changes);
}

async function showStatus(round: Round, report: PullReportRow, summary: Summary): Promise<void> {
  const status = statusOf(summary);
  const statusHash = hashOf([summary.sha, status]);
  // `runway` may just have set the status to success for the push. Clearing the hash resets it if the push fails.
  if (summary.request.status === 'landing') return save(round, report, { statusHash: null });
  if (statusHash === report.statusHash) return;
  await round.orSkip((await round.queueContext.forge()).setStatus(summary.sha, status));
  await save(round, report, { statusHash, updatedAt: Date.now() });
}

async function showComment(round: Round, report: PullReportRow, summary: Summary): Promise<void> {
  const { queueContext, orSkip } = round;
  const expectedAt = expectedFor(report, summary);
  const text = commentText(summary, expectedAt);
  const commentHash = hashOf(text);
  if (commentHash === report.commentHash) return;
  const commentId = await orSkip(
    writeStatusComment(await queueContext.forge(), queueContext.queue, report.pull, report.commentId, text),
  );
  await save(round, report, {
    commentId: commentId ?? report.commentId,
    commentHash,
    expectedAt,
    updatedAt: Date.now(),
  });
}

/** Removes the label and keeps a failed candidate. Both come before the comment says that the request has ended. */
async function cleanUpEnded(
  { queueContext, orSkip }: Round,
  { link, request }: PullEntry,
  othersWait: boolean,
): Promise<void> {
  const { db, config } = queueContext;
  if (link.byLabel) {
    if (!othersWait) await orSkip((await queueContext.forge()).removeLabel(link.pull, config.forge.label));
    await updateRequestPull(db, link, { byLabel: false });
  }
  if (!link.keptRef && request.status === 'rejected') {
    link.keptRef = await keepCandidate(queueContext, request);
    await updateRequestPull(db, link, { keptRef: link.keptRef });
  }
}

async function reportOn(round: Round, { report, entries }: Due): Promise<void> {
  const { queueContext, orSkip } = round;
  const open = entries.filter((entry) => !entryHasEnded(entry));
  const justEnded = entries.filter(isUnreportedEnd);
  const shown = justEnded.find(({ request }) => request.status === 'landed') ?? open.at(-1) ?? entries.at(-1);
  for (const entry of justEnded)
    await cleanUpEnded(
      round,
      entry,
      open.some(({ link }) => link.byLabel),
    );

  const summary = shown && (await summaryOf(round, shown));
  const { statusHash } = report;
  for (const entry of justEnded) {
    // A commit that was replaced must not stay pending.
    const other = await summaryOf(round, entry);
    if (other.sha !== summary?.sha) await showStatus(round, report, other);
  }
  const isRested = Date.now() - report.updatedAt >= round.restMs || report.commentId === null;
  if (summary) await showStatus(round, report, summary);
  if (summary && (isRested || justEnded.length > 0 || report.statusHash !== statusHash))
    await showComment(round, report, summary);

  if (report.replyDue) {
    if (report.reply)
      await answerRefused(queueContext, { id: String(report.repliedAt), pull: report.pull }, report.reply);
    await save(round, report, { replyDue: false });
  }
  for (const entry of justEnded.filter(({ request }) => ['rejected', 'error'].includes(request.status))) {
    const ended = await summaryOf(round, entry);
    const kind = entry.request.ending?.reason.kind;
    // Nobody has to act if a new head is or will be submitted, or a standing order waits for this one to be ready.
    const isReplaced = kind === 'stale' && (open.length > 0 || ended.resubmits !== undefined);
    if (!isReplaced && !(kind === 'invalid' && ended.resubmits === 'this-head'))
      await announceRejection(queueContext, entry, ended);
  }

  for (const { link, request } of justEnded) {
    const change = request.changes.find(({ pull }) => pull?.number === link.pull);
    const waits =
      request.ending?.status === 'landed' &&
      hasEnded(request) &&
      change &&
      (await orSkip(closeLanded(queueContext, { ...request.ending, at: request.endedAt }, change))) === false;
    if (!waits) await updateRequestPull(queueContext.db, link, { settledAt: Date.now() });
  }
}

/** Brings each pull request's comment, status and state up to date with what is stored. */
export async function reportOnPulls(queueContext: ForgeContext, { log, config }: Context): Promise<void> {
  const due = await loadDue(queueContext);
  if (due.length === 0) return;
  const round: Round = {
    queueContext,
    outlook: await outlookOf(queueContext),
    publicUrl: config.publicUrl,
    restMs: due.length > MANY_PULLS ? due.length * EDIT_PACE_MS : 0,
    orSkip: (write) =>
      write.catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        return void log.warn({ fault: error.message }, 'the forge refused a write');
      }),
  };

  const isUrgent = ({ report, entries }: Due): boolean => report.replyDue || entries.some(isUnreportedEnd);
  // A request that is about to get its final status is skipped, since it would be written again at once.
  const isEnding = ({ entries }: Due): boolean =>
    entries.some((entry) => entry.request.ending && !entryHasEnded(entry));
  const forge = await queueContext.forge();
  let stopAt: number | undefined;
  await attemptEach(
    [...due.filter(isUrgent), ...due.filter((item) => !isUrgent(item) && !isEnding(item))],
    async (item) => {
      if (!isUrgent(item) && Date.now() > (stopAt ??= Date.now() + ROUND_MS)) return;
      if (!isUrgent(item) && item.report.commentId !== null && !forge.hasSpareWrites()) return;
      await reportOn(round, item).catch(async (error: unknown) => {
        // It goes to the back of the next round.
        await save(round, item.report, { updatedAt: Date.now() });
        throw error;
      });
    },
  );
}
