import {
  decideCommit,
  findEarlierVerdicts,
  getCommit,
  getDecidedCommit,
  insertCommits,
  type NewCommit,
} from '@landq/storage';
import { advance } from './advance';
import { type LockedStovepipe, setState } from './locked';
import { cancelOpenValidations } from './validations';
import { recordGreen } from './verdicts';

export interface NewHead {
  /** The commits since the old head, oldest first. The last is the new head. */
  steps: NewCommit[];
  /** The old head is not an ancestor of the new one. */
  rewritten: boolean;
  unseenLanding: number;
}

/** A force push can bring a commit back, and it then keeps the verdict that it had. */
async function copyEarlierVerdicts(stovepipe: LockedStovepipe, from: number): Promise<void> {
  const { tx, queue } = stovepipe.locked;
  for (const { n, earlier } of await findEarlierVerdicts(tx, queue, from)) {
    const { verdict, validation, covers, redScopes, culprit, decidedAt } = await getDecidedCommit(
      tx,
      queue,
      earlier,
    );
    const decision = { verdict, validation, covers, redScopes: redScopes ?? covers, culprit, decidedAt };
    const commit = await decideCommit(tx, await getCommit(tx, queue, n), decision);
    if (verdict === 'green') await recordGreen(stovepipe, commit);
  }
}

export async function recordHead(
  stovepipe: LockedStovepipe,
  { steps, rewritten, unseenLanding }: NewHead,
): Promise<void> {
  const { locked, state } = stovepipe;
  const { tx, queue, now } = locked;
  const from = state.lastCommit + 1;
  await insertCommits(
    tx,
    steps.map((step, index) => ({ ...step, queue, n: from + index, createdAt: now })),
  );
  await setState(stovepipe, {
    head: steps.at(-1)?.sha ?? null,
    lastCommit: state.lastCommit + steps.length,
    unseenLanding,
    ...(rewritten && { since: from, floor: 0 }),
  });
  // A commit that has left the target must not become its last green commit.
  if (rewritten) await cancelOpenValidations(locked);
  await copyEarlierVerdicts(stovepipe, from);
  await advance(stovepipe);
}
