import { formatDuration } from '@landq/config';
import type { BuildStatus } from '@landq/contracts';
import { type Check, expecting, failureOf, type Forge, quoted, type Tally, tally } from '@landq/forges';
import { type BuildResult, type ForgeRepository, recordResult } from '@landq/queue';
import { type BuildRow, buildRun, builds, LogWriter } from '@landq/storage';
import { attemptEach } from './attempt';

const branchOf = ({ ref }: BuildRow): string => String(ref).replace('refs/heads/', '');

/** The builds in that status whose branch has reached the remote. */
async function branchBuilds(
  { db, queue, config }: ForgeRepository,
  status: BuildStatus,
): Promise<BuildRow[]> {
  if (!config.build.checks) return [];
  const clause = 'FORCE INDEX (by_status) WHERE queue = ? AND status = ? AND ref IS NOT NULL ORDER BY n';
  return builds.select(db, clause, [queue, status]);
}

async function tallyOf({ forge, config }: ForgeRepository, { headSha }: BuildRow): Promise<Tally> {
  // A build that was cancelled in mid-push may have a commit that the forge never saw.
  const checks = await (await forge()).checks(String(headSha)).catch(expecting(422));
  // Jobs of two workflows may share a name, and each must pass. One that was cancelled gives way to its repeat.
  const standing = (checks ?? []).filter(({ superseded, state }) => !superseded || state !== 'cancelled');
  return tally(standing, config.build.checks ?? [], config.forge.allowSkipped);
}

/** Answers whether any was still at work. */
async function cancelRuns(forge: Forge, build: BuildRow): Promise<boolean> {
  const runs = await forge.activeRuns(branchOf(build));
  for (const run of runs) await forge.cancelRun(run).catch(expecting(403));
  return runs.length > 0;
}

async function keepLog({ db, queue }: ForgeRepository, forge: Forge, n: number, check: Check): Promise<void> {
  // A log is only a help: it may have expired, or lie on a host that landq cannot reach.
  const text = (check.job && (await forge.jobLog(check.job).catch(() => ''))) || check.summary;
  const log = new LogWriter(db, queue, buildRun(n));
  if (text) log.write(Buffer.from(`${text.trimEnd()}\n`));
  await log.flush();
}

async function resultOf(repository: ForgeRepository, build: BuildRow): Promise<BuildResult | undefined> {
  const { db, config, settings } = repository;
  if (build.settings !== settings) return { status: 'lost', detail: 'the build settings changed' };
  const forge = await repository.forge();
  const { failed, pending, missing, passed } = await tallyOf(repository, build);
  if (failed[0]) {
    await keepLog(repository, forge, build.n, failed[0]);
    return { status: 'failed', detail: failureOf(failed[0]), url: failed[0].url ?? null };
  }
  const url = [...pending, ...passed][0]?.url ?? null;
  if (pending.length + missing.length === 0) return { status: 'passed', url };
  if (url !== build.url) await builds.update(db, build, { url });

  const { timeout, startTimeout } = config.build;
  const age = Date.now() - Number(build.startedAt);
  const late = (names: string[], what: string, ms: number): BuildResult => ({
    status: 'timed-out',
    detail: `the check ${quoted(names)} did not ${what} on ${branchOf(build)} within ${formatDuration(ms)}`,
  });
  // Actions makes a job's check only once the jobs that it needs are done.
  if (missing.length > 0 && age > startTimeout && (await forge.activeRuns(branchOf(build))).length === 0) {
    // Its last job may have come and gone since the checks were read.
    if ((await tallyOf(repository, build)).missing.length > 0) return late(missing, 'start', startTimeout);
  }
  return age > timeout
    ? late([...pending.map(({ name }) => name), ...missing], 'finish', timeout)
    : undefined;
}

/** Only a read that succeeded can time a build out, so a forge that is down blames nobody. */
export async function watchChecks(repository: ForgeRepository): Promise<void> {
  await attemptEach(await branchBuilds(repository, 'running'), async (build) => {
    const result = await resultOf(repository, build);
    if (!result) return;
    if (result.status !== 'passed') await cancelRuns(await repository.forge(), build);
    await recordResult(repository, build.n, result);
  });
}

/** A cancelled build holds its slot until CI has stopped, or its time is up. */
export async function stopBuilds(repository: ForgeRepository): Promise<void> {
  await attemptEach(await branchBuilds(repository, 'stopping'), async (build) => {
    const forge = await repository.forge();
    const atWork = (await cancelRuns(forge, build)) || (await tallyOf(repository, build)).pending.length > 0;
    if (!atWork || Date.now() > Number(build.deadline))
      await recordResult(repository, build.n, { status: 'cancelled' });
  });
}
