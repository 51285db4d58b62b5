import type { Facts } from './facts';
import { coversAll } from './scopes';
import { sameBatches, type Trial } from './trial';

/** The finished builds that can never matter again. */
export function spentBuilds(facts: Facts): number[] {
  const kept = new Set(facts.evidence.trials.filter((trial) => matters(trial, facts)).map((t) => t.build));
  return facts.snapshot.builds
    .filter((build) => build.status !== 'running' && build.status !== 'stopping' && !kept.has(build))
    .map((build) => build.id);
}

function matters(trial: Trial, { evidence }: Facts): boolean {
  const [first] = trial.open;
  if (!first) return trial.status === 'failed' && trial.build.batches.length === 0 && trial.current;
  if (trial.current) return true;
  if (trial.status !== 'passed') return evidence.lingers(trial);

  if (trial.open.some((batch) => trial.vouchesFor(batch) && evidence.voucher(batch) === trial)) return true;
  const rebuilt = evidence
    .holding(first)
    .some(
      (other) =>
        other.status === 'passed' &&
        other.current &&
        sameBatches(other.open, trial.open) &&
        coversAll(other.covers, trial.covers),
    );
  const scopes = [...trial.covers, ...trial.open.flatMap((batch) => batch.scopes)];
  return !rebuilt && scopes.some((scope) => trial.contentIn(scope)?.length);
}
