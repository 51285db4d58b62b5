import { isFailure } from '@landq/contracts';
import { EVERY_SCOPE, type Scopes } from '@landq/planner';
import { makeCandidate } from '@landq/queue';
import { type BuildRow, listLiveBuilds, vouchedBy } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { checkGate, type Evidence, type GateVerdict, type Trees } from './gate';

type Tested = Evidence & Pick<BuildRow, 'tree' | 'targetSha'>;

function realTrees(repository: Repository, target: string): Trees<Tested> {
  const { clone, analyser, config } = repository;

  async function between(from: string, to: string): Promise<Scopes> {
    if ((await clone.treeOf(from)) === (await clone.treeOf(to))) return [];
    return config.scopes === 'all' ? [EVERY_SCOPE] : (await analyser.affected({ target, from, to })).scopes;
  }

  return {
    between,
    async sinceBuild(build, commit) {
      if (build.tree === (await clone.treeOf(commit))) return [];
      if (config.scopes === 'all') return [EVERY_SCOPE];
      // Another host may have made it. If it cannot be made again, nothing is known about it.
      const again = await makeCandidate(repository, build.targetSha, build.batches);
      if (again.kind !== 'made' || (await clone.treeOf(again.head)) !== build.tree) return [EVERY_SCOPE];
      return between(again.head, commit);
    },
  };
}

/** Checks the gate against the stored builds and the real trees. `commits` has each batch's last commit. */
export async function passGate(
  repository: Repository,
  oldTip: string,
  batches: number[],
  commits: string[],
): Promise<GateVerdict> {
  const { db, queue, config, settings } = repository;
  const evidence = (await listLiveBuilds(db, queue))
    .filter((build) => build.settings === settings && (build.status === 'passed' || isFailure(build.status)))
    .map((build) => ({ ...build, passed: build.status === 'passed', vouched: vouchedBy(build) }));

  const steps =
    config.maxChangesPerBuild === 1
      ? commits.map((commit, index) => ({ batches: batches.slice(index, index + 1), commit }))
      : [{ batches, commit: commits.at(-1) ?? oldTip }];
  return checkGate(oldTip, steps, evidence, realTrees(repository, oldTip));
}
