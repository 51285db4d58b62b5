import { UserError } from '@landq/contracts';
import { demandsOf, type Pull } from '@landq/forges';
import { type ForgeContext, targetBranch } from '@landq/queue';
import type { PinnedChange } from '@landq/storage';
import { pinPull, type Purpose } from './pin-pull';

/** Finds the open pull request that has this branch or commit as its head, and that leads to the target. */
function pullOf({ fullRef, sha }: PinnedChange, open: Pull[], target: string): Pull | undefined {
  const own = open.filter(({ fork }) => !fork);
  const isStacked = ({ base }: Pull): boolean => own.some(({ branch }) => branch === base);
  const matching = [
    ...own.filter(({ branch }) => fullRef === `refs/heads/${branch}`),
    ...own.filter((pull) => pull.sha === sha),
    // Anyone can open a pull request from a fork with a branch's commit, which must not get in that branch's way.
    ...open.filter((pull) => pull.fork && pull.sha === sha && fullRef === null),
  ];
  return matching.find(({ base }) => base === target) ?? matching.find(isStacked);
}

/** Pins a branch, tag or commit as its pull request, so that the same rules apply however a change is named. */
export async function pinPullBehind(
  queueContext: ForgeContext,
  change: PinnedChange,
  earlier: PinnedChange[],
  purpose: Purpose,
): Promise<PinnedChange> {
  if (purpose === 'revert') return change;
  const forge = await queueContext.forge();
  const target = await targetBranch(queueContext);
  const pull = pullOf(change, await forge.openPulls(), target);
  if (pull) {
    const pinned = await pinPull(queueContext, change.ref, pull.number, earlier, purpose);
    if (pinned.sha === change.sha || pinned.fullRef === change.fullRef) return pinned;
  }
  if (purpose === 'try') return change;

  const rules = await forge.rules(target);
  const demands = demandsOf(rules);
  if (!rules.requiresPull && demands.length + rules.obstacles.length === 0) return change;
  const why =
    rules.obstacles[0]?.what ?? `the protection of ${target} asks for ${demands.join(', ') || 'one'}`;
  throw new UserError(
    'invalid',
    `${JSON.stringify(change.ref)} is not the head of an open pull request into ${target}, and ${why}. Open a pull request for it first.`,
  );
}
