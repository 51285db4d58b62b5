import type { Sql } from '@landq/database';
import { withJobs } from '@landq/runs';
import {
  findJobTests,
  findRequests,
  type JobRow,
  listBuilds,
  listRequestsByShas,
  type RequestRow,
} from '@landq/storage';
import { MAX_FLAKES_IN_A_RUN, testId } from '@landq/test-reports';
import { lengthSec } from '../timing/jobs';

/** What some flakes of one test have cost. */
export interface FlakeCost {
  id: string;
  /** The builds in which it flaked. */
  builds: number[];
  rejections: number;
  ciSec: number;
  waitSec: number;
}

/** What the passes of a landing have shown. */
interface Seen {
  /** The jobs on the same trees, whose flakes are counted by themselves. */
  countedJobs: Set<number>;
  /** The tests that did not have to pass. */
  leftOut: Set<string>;
}

const BUILDS_READ = { before: Number.MAX_SAFE_INTEGER, limit: 200 };

/** The failed jobs of a request, apart from those on top of a change that did not land and may have caused them. */
async function ownFailures(db: Sql, { queue, n }: RequestRow): Promise<JobRow[]> {
  const builds = await withJobs(db, await listBuilds(db, queue, { status: [], request: n }, BUILDS_READ));
  const failed = builds.flatMap(({ build, jobs }) =>
    jobs.filter((job) => job.build === build.n && job.status === 'failed'),
  );
  const requests = await findRequests(db, queue, [...new Set(failed.flatMap(({ batches }) => batches))]);
  const sound = requests.filter((other) => other.n === n || other.ending?.status === 'landed');
  return failed.filter(({ batches }) => batches.every((batch) => sound.some((other) => other.n === batch)));
}

async function costsOf(db: Sql, rejected: RequestRow, next: RequestRow, seen: Seen): Promise<FlakeCost[]> {
  const blamed = (rejected.ending?.reason.tests ?? []).map(testId);
  const ids = blamed.filter((id) => !seen.leftOut.has(id));
  if (ids.length === 0 || blamed.length > MAX_FLAKES_IN_A_RUN) return [];

  const failures = (await ownFailures(db, rejected)).filter(({ n }) => !seen.countedJobs.has(n));
  const reports = await findJobTests(
    db,
    rejected.queue,
    failures.map(({ n }) => n),
  );
  return ids.map((id) => {
    const own = failures.filter(({ n }) => reports.get(n)?.report.failed.some((test) => test.id === id));
    return {
      id,
      builds: own.map(({ build }) => build),
      rejections: 1,
      ciSec: own.reduce((sum, job) => sum + lengthSec(job), 0) / ids.length,
      // The change had to start again, so all of its time up to then was lost.
      waitSec: (next.createdAt - rejected.createdAt) / 1000 / ids.length,
    };
  });
}

/** A test that rejected the very commits which have now landed has flaked. This returns what that cost. */
export async function costsOfRejections(db: Sql, landed: RequestRow, seen: Seen): Promise<FlakeCost[]> {
  const earlier = (await listRequestsByShas(db, landed.queue, landed.shasHash)).filter(
    ({ n }) => n < landed.n,
  );
  const attempts = earlier.slice(earlier.findLastIndex(({ status }) => status === 'landed') + 1);
  const costs: FlakeCost[] = [];
  for (const [at, attempt] of attempts.entries())
    costs.push(...(await costsOf(db, attempt, attempts[at + 1] ?? landed, seen)));
  return costs;
}
