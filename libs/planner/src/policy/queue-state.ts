import { type Layout, layOut } from '../layout';
import type { Snapshot } from '../snapshot';
import type { PendingFailures } from '../verdicts/landing';
import { type Line, lineOf } from '../verdicts/line';
import { findPendingFailures } from './pending-failures';
import { type Renumbered, renumberByPlace } from './places';

/** The line, with the policy's view of which failed batches may be overtaken. */
export type QueueState = Line & PendingFailures & Renumbered & { layout: Layout };

export function queueStateOf(given: Snapshot): QueueState {
  const { snapshot, layout } = layOut(given);
  const renumbered = renumberByPlace(snapshot);
  const line = lineOf(renumbered.snapshot);
  return { ...renumbered, ...line, ...findPendingFailures(line, layout), layout };
}
