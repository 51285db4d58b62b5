import { rootOf } from '@landq/intake';
import { type ForgeContext, targetBranch } from '@landq/queue';
import type { QueueContext } from '@landq/worker';

/** Every queue on a repository sees every command. A command belongs to the queue of its target, or else the first. */
export async function isOurs(
  queueContext: ForgeContext,
  all: QueueContext[],
  pull: number,
): Promise<boolean> {
  const homeOf = ({ config: { forge } }: QueueContext): string =>
    `${forge?.url}/${forge?.repo}`.toLowerCase();
  const siblings = all.filter((other) => homeOf(other) === homeOf(queueContext));
  if (siblings.length === 1) return true;
  const targets = await Promise.all(siblings.map(targetBranch));
  const forge = await queueContext.forge();
  const base = (await forge.pull(pull))?.base ?? '';
  const root = targets.includes(base) ? base : rootOf(base, await forge.openPulls(), targets);
  return siblings[Math.max(0, targets.indexOf(root))]?.queue === queueContext.queue;
}
