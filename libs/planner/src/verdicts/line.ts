import type { Batch, Snapshot } from '../snapshot';
import { assignBlame, type Blame, containsSetAside, isOutOfLine } from './blame';
import { type JobInLine, viewJobs } from './job-in-line';
import { DependencyGraph } from './dependency-graph';
import { Evidence } from './evidence';
import { Controls, withoutVoidFailures } from './failures';
import { refusedAmong } from './refusals';

/** A snapshot with its indexes. `graph` and `evidence` already leave out the batches that `blame` takes out of line. */
export interface Line {
  snapshot: Snapshot;
  blame: Blame;
  graph: DependencyGraph;
  evidence: Evidence;
  controls: Controls;
}

const MIN_DEPTH = 32;
const MAX_DEPTH = 128;

/**
 * Returns how far down a lane batches are built. That is far enough to keep every slot busy while the batches
 * that have passed wait to land.
 */
export const depthFor = (budget: number, maxChangesPerBuild: number): number =>
  Math.min(MAX_DEPTH, Math.max(MIN_DEPTH, 2 * budget * maxChangesPerBuild));

export function lineOf(snapshot: Snapshot): Line {
  let { batches } = snapshot;
  let evidence = new Evidence(withoutVoidFailures(viewJobs(snapshot)));
  const controls = new Controls(snapshot);
  const refused = refusedAmong(batches);
  let blame = assignBlame(snapshot, evidence, controls, refused);
  // With no other batch to offer the remote, the refused ones are pushed again in their order.
  const canBeOffered = (batch: Batch): boolean =>
    !batch.frozen && !refused.includes(batch) && !isOutOfLine(batch, blame);
  if (refused.length > 0 && !batches.some(canBeOffered))
    blame = assignBlame(snapshot, evidence, controls, []);
  if (blame.removed.size > 0 || blame.setAside.size > 0) {
    batches = batches.filter((batch) => !isOutOfLine(batch, blame));
    evidence = new Evidence(evidence.jobs.filter((job) => !isUseless(job, blame)));
  }
  const graph = new DependencyGraph(batches, depthFor(snapshot.budget, snapshot.maxChangesPerBuild));
  return { snapshot, blame, graph, evidence, controls };
}

function isUseless(job: JobInLine, blame: Blame): boolean {
  if (job.inFlight.some(({ id }) => blame.removed.has(id))) return true;
  // A batch that failed on top of one that is set aside cannot be rejected for it. Dropping the failure gets the
  // batch built again without that one.
  const lastIsSetAside = job.last !== undefined && blame.setAside.has(job.last.id);
  return job.unsuccessful && containsSetAside(job, blame) && !lastIsSetAside;
}
