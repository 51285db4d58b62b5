import type { Snapshot } from '../snapshot';
import type { PendingFailures } from '../verdicts/landing';
import { type Line, lineOf } from '../verdicts/line';
import { findPendingFailures } from './pending-failures';

/** The line, with the policy's view of which failed batches may be overtaken. */
export type QueueState = Line & PendingFailures;

export function queueStateOf(snapshot: Snapshot): QueueState {
  const line = lineOf(snapshot);
  return { ...line, ...findPendingFailures(line) };
}
