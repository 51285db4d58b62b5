import { isoTime, RejectionKind, type StatsPeriod, type StatsView, type Tally } from '@landq/contracts';
import { listBuildsRunBetween, listLandedBetween, listRejectedBetween } from '@landq/storage';
import type { Repository } from '@landq/worker';
import ms from 'ms';

const STEP_MS: Record<StatsPeriod, number> = {
  '1h': ms('2m'),
  '24h': ms('1h'),
  '7d': ms('6h'),
  '14d': ms('12h'),
};

interface Span {
  endedAt: number;
  seconds: number;
}

const spanOf = (startedAt: number, endedAt: number): Span => ({
  endedAt,
  seconds: (endedAt - startedAt) / 1000,
});

/** It uses the nearest rank, so the result is always a time that some request really took. */
const percentile = (sorted: number[], share: number): number | null =>
  sorted[Math.ceil(sorted.length * share) - 1] ?? null;

function tally(spans: Record<'landed' | 'rejected' | 'builds', Span[]>, from: number, to: number): Tally {
  const within = (all: Span[]): number[] =>
    all.filter(({ endedAt }) => endedAt >= from && endedAt < to).map(({ seconds }) => seconds);
  const waits = within(spans.landed).sort((a, b) => a - b);
  const runs = within(spans.builds);
  return {
    from: isoTime(from),
    to: isoTime(to),
    landed: waits.length,
    rejected: within(spans.rejected).length,
    p50Sec: percentile(waits, 0.5),
    p95Sec: percentile(waits, 0.95),
    builds: runs.length,
    ciSec: runs.reduce((sum, seconds) => sum + seconds, 0),
  };
}

/** Requests and builds count in the step in which they ended. */
export async function readStats({ db, queue }: Repository, period: StatsPeriod): Promise<StatsView> {
  const step = STEP_MS[period];
  const to = (Math.floor(Date.now() / step) + 1) * step;
  const from = to - ms(period);

  const [landed, rejected, ran] = await Promise.all([
    listLandedBetween(db, queue, from, to),
    listRejectedBetween(db, queue, from, to),
    listBuildsRunBetween(db, queue, from, to),
  ]);
  const spans = {
    landed: landed.map(({ createdAt, endedAt }) => spanOf(createdAt, endedAt)),
    rejected: rejected.map(({ createdAt, endedAt }) => spanOf(createdAt, endedAt)),
    builds: ran.map(({ startedAt, endedAt }) => spanOf(startedAt, endedAt)),
  };
  return {
    total: tally(spans, from, to),
    steps: Array.from({ length: ms(period) / step }, (_, n) =>
      tally(spans, from + n * step, from + (n + 1) * step),
    ),
    rejections: RejectionKind.options.map((kind) => ({
      kind,
      count: rejected.filter(({ ending }) => ending.reason.kind === kind).length,
    })),
  };
}
