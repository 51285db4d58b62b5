import { replan } from '@landq/contracts';
import { withoutScopes } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import type { Line } from './line';
import { moves, type MoveRow } from './tables';

export async function moveTarget(
  line: Line,
  ...steps: Pick<MoveRow, 'batch' | 'sha' | 'scopes'>[]
): Promise<void> {
  const { tx, queue, state, now } = line;
  const last = steps.at(-1);
  if (!last) return;
  await moves.insert(
    tx,
    ...steps.map((step) => ({ ...step, queue, version: ++state.version, createdAt: now })),
  );
  state.tip = last.sha;
  line.events.push({ type: 'target', sha: last.sha, direct: last.batch === null });
}

/** The target moved without the queue, so nothing vouches for it in `scopes` any more. */
export async function recordDirectPush(line: Line, sha: string, scopes: string[]): Promise<void> {
  const { tx, queue, state } = line;
  await moveTarget(line, { batch: null, sha, scopes });
  state.green = withoutScopes(state.green, scopes);
  // By version, not SHA: a force push can bring a SHA back.
  await publish(tx, replan, { queue, cause: ['target-moved', state.version] });
}
