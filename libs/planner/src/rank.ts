import type { Batch } from './snapshot';
import { TUNING } from './tuning';

/** A batch's place in the contest for slots, lowest first. The head start is finite, so nobody starves. */
export const rankOf = ({ arrivedSec, priority }: Batch): number =>
  priority === 0
    ? arrivedSec
    : arrivedSec - Math.sign(priority) * Math.log2(1 + Math.abs(priority)) * TUNING.headStartSec;

export const outranks = (batch: Batch, other: Batch): boolean =>
  other.priority < batch.priority && rankOf(batch) < rankOf(other);
