import { isFailure } from '@landq/contracts';
import { EVERY_SCOPE, type Scopes } from '@landq/planner';
import { makeCandidate } from '@landq/queue';
import { type BuildRow, listLiveBuilds, vouchedBy } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { checkGate, type GateEvidence, type GateVerdict, type Trees } from './gate';

type Tested = GateEvidence & Pick<BuildRow, 'tree' | 'targetSha'>;

function realTrees(queueContext: QueueContext, target: string): Trees<Tested> {
  const { clone, analyser, config } = queueContext;

  async function between(from: string, to: string): Promise<Scopes> {
    if ((await clone.treeOf(from)) === (await clone.treeOf(to))) return [];
    return config.scopes === 'all' ? [EVERY_SCOPE] : (await analyser.affected({ target, from, to })).scopes;
  }

  /** Another host may have made the build's commit. Returns nothing if it cannot be made again. */
  async function headOf(build: Tested): Promise<string | undefined> {
    const again = await makeCandidate(queueContext, build.targetSha, build.batches);
    return again.kind === 'made' && (await clone.treeOf(again.head)) === build.tree ? again.head : undefined;
  }

  async function sinceBuild(build: Tested, commit: string): Promise<Scopes> {
    if (build.tree === (await clone.treeOf(commit))) return [];
    const head = config.scopes === 'all' ? undefined : await headOf(build);
    return head === undefined ? [EVERY_SCOPE] : between(head, commit);
  }

  // The gate asks the same question once for each scope of a change.
  const answers = new Map<string, Promise<Scopes>>();
  return {
    between,
    sinceBuild(build, commit) {
      const key = `${build.n} ${commit}`;
      const answer = answers.get(key) ?? sinceBuild(build, commit);
      answers.set(key, answer);
      return answer;
    },
  };
}

/** Checks the gate against the stored builds and the real trees. `commits` has each batch's last commit. */
export async function passGate(
  queueContext: QueueContext,
  oldTip: string,
  batches: number[],
  commits: string[],
): Promise<GateVerdict> {
  const { db, queue, config, settings } = queueContext;
  const evidence = (await listLiveBuilds(db, queue))
    .filter((build) => build.settings === settings && (build.status === 'passed' || isFailure(build.status)))
    .map((build) => ({ ...build, passed: build.status === 'passed', vouched: vouchedBy(build) }));

  const steps =
    config.maxChangesPerBuild === 1
      ? commits.map((commit, index) => ({ batches: batches.slice(index, index + 1), commit }))
      : [{ batches, commit: commits.at(-1) ?? oldTip }];
  return checkGate(oldTip, steps, evidence, realTrees(queueContext, oldTip));
}
