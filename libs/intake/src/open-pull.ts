import { demandsOf } from '@landq/forges';
import { type ForgeContext, hasForge, targetBranch } from '@landq/queue';
import type { QueueContext } from '@landq/worker';

/** Whether the forge, or the queue's own settings, let a change land only as a pull request. */
export async function needsPull(queueContext: QueueContext): Promise<boolean> {
  if (!hasForge(queueContext)) return false;
  const { pullsOnly, approvals, requiredChecks } = queueContext.config.forge;
  if (pullsOnly || approvals > 0 || requiredChecks.length > 0) return true;
  const rules = await (await queueContext.forge()).rules(await targetBranch(queueContext));
  return rules.requiresPull || demandsOf(rules).length + rules.obstacles.length > 0;
}

/** Returns the number of the branch's open pull request into the target, and opens one if there is none. */
export async function openPullFor(
  queueContext: ForgeContext,
  branch: string,
  title: string,
  body: string,
): Promise<number> {
  const [forge, base] = [await queueContext.forge(), await targetBranch(queueContext)];
  const open = (await forge.openPulls(base)).find((pull) => !pull.fork && pull.branch === branch);
  return open?.number ?? forge.openPull({ head: branch, base, title, body });
}
