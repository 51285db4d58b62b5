import { isFailure } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { sharedScope } from '@landq/planner';
import { type BuildWithJobs, withJobs } from '@landq/runs';
import {
  type BuildRow,
  type HoldRow,
  listBuilds,
  listBuildsEndedBetween,
  type RequestRow,
  type Timing,
} from '@landq/storage';
import { FORBIDDING_KINDS } from '../holds/passes';
import { heldStretches } from './held';
import { jobTimesOf, lengthSec } from './jobs';
import { savedSecOf } from './saved';
import { divide, type Stretch, waitedOf } from './split';

const OWN_BUILDS_READ = 200;
const OTHER_BUILDS_READ = 50;
/** A shorter gap is the time that messages take, and is not worth a query. */
const SHORTEST_GAP_MS = 200;

const hasResult = ({ status }: BuildRow): boolean =>
  status === 'passed' || status === 'conflict' || isFailure(status);

/** A build ends with its first job that does not pass, and the request still waits for those that run on. */
function untilLastJob({ build, jobs }: BuildWithJobs): BuildRow {
  const ends = [build, ...jobs.filter((job) => job.build === build.n)].map(
    ({ endedAt }) => endedAt ?? Infinity,
  );
  const endedAt = Math.max(...ends);
  return { ...build, endedAt: Number.isFinite(endedAt) ? endedAt : null };
}

/** The time before its place in the line, and the times of its pushes. */
function statusStretches({ history }: RequestRow, end: number): Stretch[] {
  return history.flatMap(({ at, status }, index): Stretch[] => {
    const next = history[index + 1];
    const span = { from: Date.parse(at), to: next ? Date.parse(next.at) : end };
    if (status === 'accepted') return [{ part: 'readySec', ...span }];
    return status === 'landing' ? [{ part: 'landingSec', ...span }] : [];
  });
}

/** What a request waits for after its last result, once no build of a change ahead is running. */
function lastPart({ ending }: RequestRow): Stretch['part'] {
  if (ending?.status === 'landed') return 'landingSec';
  return ending?.reason.build === undefined ? 'aheadSec' : 'buildSec';
}

/** After each result, the request waits for changes ahead, until the last build of one in its scopes has ended. */
async function gapStretches(
  db: Sql,
  request: RequestRow,
  builds: BuildRow[],
  end: number,
): Promise<Stretch[]> {
  const stretches: Stretch[] = [];
  for (const { endedAt: from, status } of builds.filter(hasResult)) {
    if (from === null || builds.some((other) => other.createdAt <= from && (other.endedAt ?? end) > from))
      continue;
    const next = builds.find(({ createdAt }) => createdAt > from);
    const to = next?.createdAt ?? end;
    const others =
      to - from < SHORTEST_GAP_MS
        ? []
        : await listBuildsEndedBetween(db, request.queue, from, to, OTHER_BUILDS_READ);
    for (const { batches, covers, endedAt } of others) {
      const [head, scope] = [batches.at(-1), sharedScope(covers, request.scopes ?? [])];
      if (!head || !scope || batches.includes(request.n)) continue;
      // A later request is ahead only if it has passed this one, and then it is in one of this one's builds.
      if (head > request.n && !builds.some((own) => own.batches.includes(head))) continue;
      stretches.push({ part: 'aheadSec', from, to: endedAt, blocker: { request: head, scope } });
      break;
    }
    // After a failure it waits for a pass without it, which more slots would not bring sooner.
    const proof = others.findLast((other) => other.status === 'passed' && !other.batches.includes(request.n));
    if (proof && isFailure(status)) stretches.push({ part: 'buildSec', from, to: proof.endedAt });
    if (!next) stretches.push({ part: lastPart(request), from, to });
  }
  return stretches;
}

function decisiveBuildOf({ ending }: RequestRow, builds: BuildRow[]): Timing['decisiveBuild'] {
  const ran = builds.filter(({ startedAt }) => startedAt !== null);
  const build = ran.findLast(({ n, status }) =>
    ending?.status === 'landed' ? status === 'passed' : n === ending?.reason.build,
  );
  if (!build) return undefined;
  if (build.status !== 'passed') return { sec: lengthSec(build), flakeSec: 0 };
  const repeatedSec = ran
    .filter(({ status, tree }) => isFailure(status) && tree === build.tree)
    .reduce((sum, failed) => sum + lengthSec(failed), 0);
  return { sec: lengthSec(build) + repeatedSec, flakeSec: repeatedSec };
}

/** Splits a request's time up to `end` into parts that add up to all of it. docs/insights.md has the rules. */
export async function timingOf(db: Sql, request: RequestRow, end: number): Promise<Timing> {
  const { queue, n, createdAt } = request;
  const range = { before: Number.MAX_SAFE_INTEGER, limit: OWN_BUILDS_READ };
  const buildsWithJobs = await withJobs(
    db,
    (await listBuilds(db, queue, { status: [], request: n }, range)).reverse(),
  );
  const builds = buildsWithJobs.map(untilLastJob);
  const holds = await heldStretches(db, request, end);

  const held = (...kinds: HoldRow['kind'][]): Stretch[] => holds.filter(({ kind }) => kinds.includes(kind));
  const building = (some: BuildRow[]): Stretch[] =>
    some.map((build) => ({ part: 'buildSec', from: build.createdAt, to: build.endedAt ?? end }));
  const shares = divide(createdAt, end, [
    ...statusStretches(request, end),
    ...building(builds.filter(({ status }) => status === 'passed')),
    ...held('red-target', 'outage'),
    ...building(builds),
    ...held(...FORBIDDING_KINDS),
    ...(await gapStretches(db, request, builds, end)),
    { part: 'slotSec', from: createdAt, to: end },
  ]);
  const ownJobs = buildsWithJobs
    .filter(({ build }) => build.batches.at(-1) === n)
    .flatMap(({ build, jobs }) => jobs.filter((job) => job.build === build.n));
  return {
    waited: waitedOf(shares),
    heldUpBy: [...shares].flatMap(([{ blocker }, ms]) => (blocker ? [{ ...blocker, sec: ms / 1000 }] : [])),
    ciSec: ownJobs.reduce((sum, job) => sum + lengthSec(job), 0),
    savedSec: request.ending?.status === 'landed' ? await savedSecOf(db, buildsWithJobs) : undefined,
    decisiveBuild: decisiveBuildOf(request, builds),
    jobs: jobTimesOf(request, buildsWithJobs),
  };
}
