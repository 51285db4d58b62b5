import type { Batch } from '../snapshot';
import { TUNING } from './tuning';

/**
 * Returns a batch's arrival time, made earlier or later by its priority. The lowest rank gets a slot first.
 * The head start is finite, so no batch waits for ever.
 */
export const rankOf = ({ arrivedSec, priority }: Batch): number =>
  priority === 0
    ? arrivedSec
    : arrivedSec - Math.sign(priority) * Math.log2(1 + Math.abs(priority)) * TUNING.headStartSec;

/** Whether `batch` has a higher priority than `other`, by enough to make up for having arrived later. */
export const outranks = (batch: Batch, other: Batch): boolean =>
  other.priority < batch.priority && rankOf(batch) < rankOf(other);
