import { isFailure, shortSha, type TryResult } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { type BuildRow, getTry, type LockedQueue, updateTry } from '@landq/storage';
import { failureOf } from '../failure';

const MAX_NO_VERDICTS = 3;

async function resultOf(db: Sql, build: BuildRow): Promise<TryResult> {
  const base = `the target at ${shortSha(build.targetSha)}`;
  if (build.status === 'passed') return { status: 'passed', message: `Build ${build.n} passed on ${base}.` };
  if (build.status !== 'conflict' && !isFailure(build.status))
    return {
      status: 'error',
      message: `Build ${build.n} gave no verdict: ${build.detail ?? 'CI cancelled it'}.`,
    };
  const { message, paths, tests } = await failureOf(db, build, base);
  return { status: build.status === 'conflict' ? 'conflict' : 'failed', message, paths, tests };
}

/** Gives a try the result of its build, or lets it wait for another. `wasStopped` means that the line took its slot. */
export async function settleTry(
  { tx, queue, now }: LockedQueue,
  build: BuildRow,
  { runAgain, wasStopped }: { runAgain: boolean; wasStopped: boolean },
): Promise<void> {
  const row = await getTry(tx, queue, build.tryN ?? 0);
  if (wasStopped) return updateTry(tx, row, { build: null });
  if (runAgain) return updateTry(tx, row, { build: null, reruns: row.reruns + 1 });
  const result = await resultOf(tx, build);
  if (result.status === 'error' && row.noVerdicts + 1 < MAX_NO_VERDICTS)
    return updateTry(tx, row, { build: null, noVerdicts: row.noVerdicts + 1 });
  await updateTry(tx, row, { result, endedAt: now });
}
