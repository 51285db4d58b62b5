import { type QueueConfig, rulesOf } from '@landq/config';
import { replan } from '@landq/contracts';
import { coveredBy, holdsAll, type JobRule, withoutScopes } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { insertMoves, type LockedQueue, type MoveRow } from '@landq/storage';

export async function moveTarget(
  locked: LockedQueue,
  rules: JobRule[] | undefined,
  ...steps: Pick<MoveRow, 'batch' | 'sha' | 'scopes'>[]
): Promise<void> {
  const { tx, queue, state, now } = locked;
  const last = steps.at(-1);
  if (!last) return;
  await insertMoves(
    tx,
    steps.map((step) => {
      const onGreen = step.batch !== null && holdsAll(state.green, coveredBy(rules, step.scopes));
      return { ...step, onGreen, queue, version: ++state.version, createdAt: now };
    }),
  );
  state.tip = last.sha;
  locked.events.push({ type: 'target', sha: last.sha, direct: last.batch === null });
}

/** The target moved without the queue, so it is no longer known to be green in `scopes`. */
export async function recordDirectPush(
  locked: LockedQueue,
  config: QueueConfig,
  sha: string,
  scopes: string[],
): Promise<void> {
  const { tx, queue, state } = locked;
  const rules = rulesOf(config.build);
  await moveTarget(locked, rules, { batch: null, sha, scopes });
  state.green = withoutScopes(state.green, coveredBy(rules, scopes));
  // The cause is the version and not the SHA, because a force push can bring a SHA back.
  await publish(tx, replan, { queue, cause: ['target-moved', state.version] });
}
