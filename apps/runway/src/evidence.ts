import { rulesOf } from '@landq/config';
import { isFailure, type PassedJob } from '@landq/contracts';
import { EVERY_SCOPE, specOf } from '@landq/planner';
import { candidateOf, hasExpired, ranUnder, reachOf, scopesVoidedBy } from '@landq/queue';
import { jobNameOf, jobThatRan } from '@landq/runs';
import { type BuildRow, findBuilds, listLiveJobs, vouchedBy } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import type { Difference } from './demands';
import { checkGate, type GateEvidence, type GateVerdict, type Trees } from './gate';

interface StoredEvidence extends GateEvidence {
  ranOn: BuildRow;
  /** Its entry in the receipt. */
  entry: PassedJob;
}

function realTrees(queueContext: QueueContext, target: string): Trees<StoredEvidence> {
  const { clone, config } = queueContext;

  /** Another host may have made the build's commit. Returns nothing if it cannot be made again. */
  async function headOf(build: BuildRow): Promise<string | undefined> {
    const { headSha, tree } = build;
    const known = headSha && (await clone.commitNamed(headSha));
    const again = known ? undefined : await candidateOf(queueContext, build);
    const head = again?.kind === 'made' ? again.head : known;
    return head && (await clone.treeOf(head)) === tree ? head : undefined;
  }

  async function sinceBuild(build: BuildRow, to: string): Promise<Difference> {
    if (build.tree === (await clone.treeOf(to))) return 'same tree';
    const from = config.scopes === 'all' && !config.ignore ? undefined : await headOf(build);
    return from === undefined ? [EVERY_SCOPE] : scopesVoidedBy(queueContext, { target, from, to });
  }

  // The gate asks the same question once for each job of a build.
  const answers = new Map<string, Promise<Difference>>();
  return {
    async between(from, to) {
      if ((await clone.treeOf(from)) === (await clone.treeOf(to))) return 'same tree';
      return reachOf(queueContext, config.build, { target, from, to });
    },
    sinceJob({ ranOn }, commit) {
      const key = `${ranOn.n} ${commit}`;
      const answer = answers.get(key) ?? sinceBuild(ranOn, commit);
      answers.set(key, answer);
      return answer;
    },
  };
}

async function loadEvidence({ db, queue, config }: QueueContext): Promise<StoredEvidence[]> {
  const jobs = (await listLiveJobs(db, queue))
    .filter(ranUnder(config))
    .filter(({ status }) => status === 'passed' || isFailure(status));
  // A pass that was reused is only as good as the run behind it, so that run's tree and age are checked.
  const runs = await Promise.all(jobs.map((job) => jobThatRan(db, job)));
  const builds = await findBuilds(
    db,
    queue,
    [...jobs, ...runs].map(({ build }) => build),
  );
  return jobs.flatMap((job, at) => {
    const { n, build, name, covers, batches, status, reusedFrom } = job;
    const run = runs[at] ?? job;
    const [own, ranOn] = [builds.get(build), builds.get(run.build)];
    if (!own || !ranOn || run.reusedFrom !== null || hasExpired(config, run)) return [];
    const spec = name === null ? undefined : specOf(covers[0] ?? '');
    const entry = { id: n, ...jobNameOf(job), build: reusedFrom ?? build, url: job.url ?? undefined };
    return {
      n,
      build,
      covers,
      spec,
      batches,
      passed: status === 'passed',
      vouched: vouchedBy(own),
      ranOn,
      entry,
    };
  });
}

/** Checks the gate against the stored jobs and the real trees. `commits` has each batch's last commit. */
export async function passGate(
  queueContext: QueueContext,
  oldTip: string,
  batches: number[],
  commits: string[],
): Promise<GateVerdict<StoredEvidence>> {
  const { config } = queueContext;
  const all = batches.map((batch, index) => ({ batch, commit: commits[index] ?? oldTip }));
  return checkGate(oldTip, config.maxChangesPerBuild === 1 ? all.map((one) => [one]) : [all], {
    rules: rulesOf(config.build),
    evidence: await loadEvidence(queueContext),
    trees: realTrees(queueContext, oldTip),
  });
}
