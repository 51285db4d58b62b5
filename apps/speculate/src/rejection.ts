import { type Ending, rejection, requestId, shortSha } from '@landq/contracts';
import { logTail } from '@landq/runs';
import type { BuildRow, LockedQueue } from '@landq/storage';

const MAX_NAMED = 10;
const MAX_PATHS = 100;

function listOf(items: string[]): string {
  const more = items.length > MAX_NAMED ? ` and ${items.length - MAX_NAMED} more` : '';
  return items.slice(0, MAX_NAMED).join(', ') + more;
}

/** Says what went wrong, on top of what, and how the log ended. */
export async function rejectionFor(
  { tx, queue }: LockedQueue,
  batch: number,
  build: BuildRow,
): Promise<Ending> {
  const beneath = build.batches.slice(0, build.batches.indexOf(batch)).map((n) => requestId(queue, n));
  const base = `the target at ${shortSha(build.targetSha)}${beneath.length > 0 ? ` with ${listOf(beneath)}` : ''}`;

  if (build.status === 'conflict') {
    const { paths } = build.conflict;
    const where = paths.length > 0 ? `it conflicts in ${listOf(paths)}` : 'the two share no history';
    const message = `It does not apply on ${base}: ${where}.`;
    return rejection('conflict', message, { build: build.n, paths: paths.slice(0, MAX_PATHS) });
  }

  const timedOut = build.status === 'timed-out';
  const how = [build.detail, build.url].filter(Boolean).join(', ');
  const summary = `Build ${build.n} ${timedOut ? 'timed out' : 'failed'} on ${base}${how ? ` (${how})` : ''}.`;
  const tail = await logTail(tx, { ...build, kind: 'build' });
  return rejection(timedOut ? 'build-timeout' : 'build-failed', tail ? `${summary}\n${tail}` : summary, {
    build: build.n,
  });
}
