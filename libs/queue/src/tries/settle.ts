import { isFailure, shortSha, type TryResult } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { type BuildRow, getBuild, listOpenTries, type LockedQueue, updateTry } from '@landq/storage';
import { reasonForFailure } from '../failure';

async function resultOf(db: Sql, build: BuildRow): Promise<TryResult> {
  const base = `the target at ${shortSha(build.targetSha)}`;
  if (build.status === 'passed') return { status: 'passed', message: `Build ${build.n} passed on ${base}.` };
  const { message, paths, tests } = await reasonForFailure(db, build, base);
  if (build.status === 'conflict') return { status: 'conflict', message, paths };
  return { status: isFailure(build.status) ? 'failed' : 'error', message, tests };
}

/** Gives try `n` the result of its build. */
export async function settleTry({ tx, queue, now }: LockedQueue, n: number, build: number): Promise<void> {
  const result = await resultOf(tx, await getBuild(tx, queue, build));
  await updateTry(tx, { queue, n }, { result, endedAt: now });
}

/** Ends every try that has no result yet as an error. */
export async function abandonTries({ tx, queue, now }: LockedQueue, message: string): Promise<void> {
  for (const row of await listOpenTries(tx, queue))
    await updateTry(tx, row, { result: { status: 'error', message }, endedAt: now });
}
