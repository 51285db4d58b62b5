import { assignBlame, type Blame } from './blame';
import { Evidence } from './evidence';
import { failingIn, type Failing } from './failing';
import { Line } from './line';
import type { Snapshot } from './snapshot';
import { type Trial, trialsOf } from './trial';

/** A snapshot, indexed, with the batches that it rejects already gone. */
export interface Facts extends Failing {
  snapshot: Snapshot;
  blame: Blame;
  line: Line;
  evidence: Evidence;
}

const MIN_DEPTH = 32;
const MAX_DEPTH = 128;

/** How far down a lane batches are built: enough to keep every slot busy while earlier passes wait to land. */
export const depthFor = (budget: number, maxChangesPerBuild: number): number =>
  Math.min(MAX_DEPTH, Math.max(MIN_DEPTH, 2 * budget * maxChangesPerBuild));

export function factsOf(snapshot: Snapshot): Facts {
  let evidence = new Evidence(trialsOf(snapshot));
  const blame = assignBlame(snapshot, evidence);
  const { gone, parked } = blame;
  // A failure on top of a parked batch can give no verdict while that stays parked, so it must not pass for one.
  const moot = ({ open, hopeful }: Trial): boolean =>
    open.some(({ id }) => gone.has(id)) ||
    (!hopeful && open.some(({ id }) => parked.has(id)) && !parked.has(open.at(-1)?.id ?? NaN));
  if (gone.size + parked.size > 0) evidence = new Evidence(evidence.trials.filter((trial) => !moot(trial)));

  const { batches } = snapshot;
  const standing =
    gone.size + parked.size === 0 ? batches : batches.filter(({ id }) => !gone.has(id) && !parked.has(id));
  const facts = {
    snapshot,
    blame,
    line: new Line(standing, depthFor(snapshot.budget, snapshot.maxChangesPerBuild)),
    evidence,
  };
  return { ...facts, ...failingIn(facts) };
}
