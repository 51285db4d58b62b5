import { assignBlame, containsBlockedBatch, isOutOfLine, type Blame } from './blame';
import { viewBuilds, type BuildView } from './build-view';
import { DependencyGraph } from './dependency-graph';
import { Evidence } from './evidence';
import { findPendingFailures, type PendingFailures } from './pending-failures';
import type { Snapshot } from './snapshot';

/** A snapshot with its indexes. `graph` and `evidence` already leave out the batches that `blame` removes. */
export interface QueueState extends PendingFailures {
  snapshot: Snapshot;
  blame: Blame;
  graph: DependencyGraph;
  evidence: Evidence;
}

const MIN_DEPTH = 32;
const MAX_DEPTH = 128;

/**
 * Returns how far down a lane batches are built. That is far enough to keep every slot busy while the batches
 * that have passed wait to land.
 */
export const depthFor = (budget: number, maxChangesPerBuild: number): number =>
  Math.min(MAX_DEPTH, Math.max(MIN_DEPTH, 2 * budget * maxChangesPerBuild));

export function queueStateOf(snapshot: Snapshot): QueueState {
  let { batches } = snapshot;
  let evidence = new Evidence(viewBuilds(snapshot));
  const blame = assignBlame(snapshot, evidence);
  if (blame.removed.size > 0 || blame.blockedByRedTarget.size > 0) {
    batches = batches.filter((batch) => !isOutOfLine(batch, blame));
    evidence = new Evidence(evidence.builds.filter((build) => !isUseless(build, blame)));
  }
  const graph = new DependencyGraph(batches, depthFor(snapshot.budget, snapshot.maxChangesPerBuild));
  return {
    snapshot,
    blame,
    graph,
    evidence,
    ...findPendingFailures(snapshot.nowSec, blame, graph, evidence),
  };
}

function isUseless(build: BuildView, blame: Blame): boolean {
  if (build.inFlight.some(({ id }) => blame.removed.has(id))) return true;
  // A batch that failed on top of a blocked batch cannot be rejected for it while that one stays blocked.
  // Dropping the failure gets the batch built again without the blocked one.
  const lastIsBlocked = build.last !== undefined && blame.blockedByRedTarget.has(build.last.id);
  return build.unsuccessful && containsBlockedBatch(build, blame) && !lastIsBlocked;
}
