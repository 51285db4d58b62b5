import type { Facts } from './facts';
import type { Batch } from './snapshot';
import { byId, type Trial } from './trial';
import { TUNING } from './tuning';

/**
 * The batches that failed and have no verdict yet. Landing ahead of one spoils its failure as proof, so
 * that it has to fail again. That is worth it only while it has long to wait anyway.
 */
export interface Failing {
  /** Their turn is far off, and others may land ahead of them with no build that holds them. */
  sidelined: ReadonlySet<Batch>;
  /** Their turn is near, and nobody overtakes them, or a busy lane would put the verdict off for ever. */
  due: ReadonlySet<Batch>;
}

export function failingIn({ snapshot, blame, line, evidence }: Omit<Facts, keyof Failing>): Failing {
  const remainingSec = (batch: Batch): number => {
    const trial = evidence.voucher(batch);
    // A later batch's build must not count: this choice decides that build, and the two would flap for ever.
    const own = trial?.status === 'running' && trial.open.at(-1) === batch;
    return own ? trial.build.startedSec + batch.estimateSec - snapshot.nowSec : 0;
  };
  const [failing, sidelined, due] = [new Set<Batch>(), new Set<Batch>(), new Set<Batch>()];
  const heads = evidence.trials.flatMap(({ status, open }) => (status === 'failed' ? open.slice(-1) : []));
  for (const batch of [...new Set(heads)].sort(byId)) {
    const itsOwn = (trial: Trial): boolean =>
      trial.status === 'failed' &&
      trial.open.at(-1) === batch &&
      (trial.current || evidence.lingers(trial)) &&
      !trial.open.some((other) => failing.has(other));
    if (!evidence.holding(batch).some(itsOwn)) continue;
    failing.add(batch);
    if (blame.doubted.has(batch.id) || evidence.voucher(batch)?.status === 'passed') continue;

    const turnInSec = Math.max(0, ...(line.dependencies(batch) ?? []).map(remainingSec));
    const farOff = turnInSec > TUNING.minGainSec + TUNING.sidelineBeyond * batch.estimateSec;
    (farOff ? sidelined : due).add(batch);
  }
  return { sidelined, due };
}
