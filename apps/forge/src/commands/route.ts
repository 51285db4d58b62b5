import { type ForgeContext, targetBranch } from '@landq/queue';
import type { QueueContext } from '@landq/worker';

/** The branch at the bottom of a pull request's stack. */
async function rootOf(
  queueContext: ForgeContext,
  number: number,
  targets: string[],
): Promise<string | undefined> {
  const forge = await queueContext.forge();
  let base = (await forge.pull(number))?.base;
  if (base === undefined || targets.includes(base)) return base;
  const bases = new Map(
    (await forge.openPulls()).filter(({ fork }) => !fork).map((pull) => [pull.branch, pull.base]),
  );
  for (let next = bases.get(base); next && !targets.includes(base); next = bases.get(base)) {
    // Each branch is visited once, in case the pull requests form a cycle.
    bases.delete(base);
    base = next;
  }
  return base;
}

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
  const root = await rootOf(queueContext, pull, targets);
  return siblings[Math.max(0, targets.indexOf(root ?? ''))]?.queue === queueContext.queue;
}
