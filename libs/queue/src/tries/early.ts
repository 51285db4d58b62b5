import { buildJobsOf, type QueueConfig } from '@landq/config';
import { replan } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { runnerFor, stopJobsOf } from '@landq/runs';
import {
  findBuild,
  listTriesOfShas,
  type LockedQueue,
  type RequestRow,
  type TryRow,
  updateTry,
} from '@landq/storage';
import { isFromFork } from '../forks';
import { openTry } from './open';

// An early build is a try that landq opens by itself, for a request that is held for its approvals or checks.

/** A fork's try had no secrets, so it serves only the same pull requests. */
function mayServe(row: TryRow, { changes }: RequestRow): boolean {
  return row.changes.every(({ pull }, at) => !pull?.fork || pull.number === changes[at]?.pull?.number);
}

/** The newest try of a request's commits that is under way, or has a result that is recent enough to count. */
export async function latestTryFor(
  { tx, queue, state, now }: LockedQueue,
  config: QueueConfig,
  request: RequestRow,
): Promise<TryRow | undefined> {
  const tries = state.lastTry === 0 ? [] : await listTriesOfShas(tx, queue, request.shasHash);
  return tries.find(
    (row) =>
      mayServe(row, request) &&
      (row.endedAt === null || (row.result !== null && now - row.endedAt <= config.maxResultAge)),
  );
}

function mayBuildEarly(config: QueueConfig, request: RequestRow): boolean {
  // An approval may be all that keeps a fork's code from running.
  if (!config.buildDuringReview || isFromFork(request)) return false;
  // A stacked pull request lands without the commits beneath it, which a try would include.
  if (request.changes[0]?.pull?.baseSha) return false;
  // The pull request's own checks are its early build.
  if (config.build.reusePullChecks && buildJobsOf(config).every((ci) => runnerFor(ci).usesForge))
    return false;
  // Outside CI may keep a slot until it has finished, and the line must always have one.
  return config.buildBudget > 1 || buildJobsOf(config).every((ci) => runnerFor(ci).usesExecutor);
}

/** Starts building a held request in spare slots, unless its commits have been tried already. */
export async function buildEarly(
  locked: LockedQueue,
  config: QueueConfig,
  request: RequestRow,
): Promise<void> {
  if (!mayBuildEarly(config, request) || (await latestTryFor(locked, config, request))) return;
  const { n, changes, agentId } = request;
  await openTry(locked, { changes, actor: 'landq', request: n, agentId, pull: changes.at(-1)?.pull?.number });
}

/** Ends the early build of a request that has got its place, or has ended. */
export async function endEarlyBuild(locked: LockedQueue, { n, shasHash }: RequestRow): Promise<void> {
  const { tx, queue, state, now } = locked;
  const tries = state.lastTry === 0 ? [] : await listTriesOfShas(tx, queue, shasHash);
  for (const row of tries.filter(({ request, endedAt }) => request === n && endedAt === null)) {
    await updateTry(tx, row, { endedAt: now });
    const build = row.build === null ? undefined : await findBuild(tx, queue, row.build);
    if (build) await stopJobsOf(locked, build);
    await publish(tx, replan, { queue, cause: ['try', row.n, 'ended'] });
  }
}
