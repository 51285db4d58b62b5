import type { Evidence } from './evidence';
import { Frontier } from './line';
import { coversAll, holdsAll, withScopes, type Scopes } from './scopes';
import type { Batch, Decisions, Snapshot } from './snapshot';
import type { Trial } from './trial';

export interface Blame {
  reject: Decisions['reject'];
  /** The rejected batches, and those written on them. */
  gone: Set<number>;
  /** Batches that fail on a red target, with the build that shows it red. They hold nobody up. */
  parked: Map<number, Trial>;
  /** Batches that failed on a tip that nothing vouches for, with the scopes to check. */
  doubted: Map<number, Scopes>;
}

/** Judges the failures and conflicts whose paths came true. */
export function assignBlame({ batches, target }: Snapshot, evidence: Evidence): Blame {
  const blame: Blame = { reject: [], gone: new Set(), parked: new Map(), doubted: new Map() };
  if (evidence.trials.every((trial) => trial.hopeful)) return blame;

  const tipBuilds = evidence.trials.filter((trial) => trial.build.batches.length === 0 && trial.current);
  const green = tipBuilds
    .filter((trial) => trial.status === 'passed')
    .reduce((set, trial) => withScopes(set, trial.covers), target.green);

  const judge = (batch: Batch, { build, covers }: Trial): void => {
    const unproven = covers.filter((scope) => !holdsAll(green, [scope]));
    if (build.status === 'conflict' || unproven.length === 0) {
      blame.reject.push({ batch: batch.id, build: build.id });
      blame.gone.add(batch.id);
      return;
    }
    const red = tipBuilds.find((tip) => tip.status === 'failed' && coversAll(unproven, tip.covers));
    if (red) blame.parked.set(batch.id, red);
    else blame.doubted.set(batch.id, unproven);
  };

  // What may yet land before a batch: the open landing, and whatever is still ahead of it.
  const unsettled = new Frontier();
  for (const batch of batches) if (batch.landing) unsettled.raise(batch.scopes, 0);

  const lastTried = evidence.trials.reduce((last, { open }) => Math.max(last, open.at(-1)?.id ?? 0), 0);
  for (const batch of batches) {
    if (batch.landing) continue;
    for (const id of batch.requires) {
      const red = blame.parked.get(id);
      if (red) blame.parked.set(batch.id, red);
      if (blame.gone.has(id)) blame.gone.add(batch.id);
    }
    if (batch.id > lastTried) continue;
    const settled = (): boolean => blame.gone.has(batch.id) || blame.parked.has(batch.id);
    const own = evidence.setbacksOf(batch).filter((trial) => trial.open.length === 1);
    for (const trial of own) if (!settled() && !unsettled.reaches(batch.scopes)) judge(batch, trial);
    if (settled()) blame.doubted.delete(batch.id);
    else unsettled.raise(batch.scopes, 0);
  }
  return blame;
}
