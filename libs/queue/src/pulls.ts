import type { ForgeConfig } from '@landq/config';
import { type Confirmations, expecting, type Pin, readTerms, type Terms } from '@landq/forges';
import { findAutoLand, listRequestPulls, type RequestRow, updateRequestPull } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { targetRef } from './observe-target';

export type ForgeContext = QueueContext & { config: { forge: ForgeConfig } };

export const hasForge = (queueContext: QueueContext): queueContext is ForgeContext =>
  queueContext.config.forge !== undefined;

export const targetBranch = async (queueContext: QueueContext): Promise<string> =>
  (await targetRef(queueContext)).replace('refs/heads/', '');

/** What the target asks of a pull request just now. */
export const termsOf = async (queueContext: ForgeContext): Promise<Terms> =>
  readTerms(
    await queueContext.forge(),
    queueContext.config,
    await targetBranch(queueContext),
    queueContext.repositories(),
  );

/** What the forge has confirmed belongs to the head, so it outlasts the request that asked. */
function confirmationsOf(
  { db, queue }: QueueContext,
  request: number,
  pull: number,
  sha: string,
): Confirmations {
  async function read(): Promise<string[]> {
    const links = await listRequestPulls(db, queue, [pull]);
    return links.findLast(({ confirmed }) => confirmed?.sha === sha)?.confirmed?.rules ?? [];
  }
  return {
    read,
    async store(rules) {
      if (rules.join() !== (await read()).join())
        await updateRequestPull(db, { queue, pull, request }, { confirmed: { sha, rules } });
    },
  };
}

export function pinsOf(queueContext: QueueContext, { n, changes, strategy }: RequestRow): Pin[] {
  const { db, queue } = queueContext;
  const pulls = changes.flatMap(({ pull, sha }) =>
    pull ? [{ number: pull.number, sha, base: pull.base }] : [],
  );
  return pulls.map((pull, index) => ({
    ...pull,
    strategy,
    beneath: pulls.slice(0, index).map(({ number }) => number),
    keptApprovals: async () =>
      (await listRequestPulls(db, queue, [pull.number])).find((link) => link.request === n)?.keptApprovals ??
      [],
    confirmed: confirmationsOf(queueContext, n, pull.number, pull.sha),
    async standingOrder() {
      const order = await findAutoLand(db, { queue, pull: pull.number });
      if (!order?.isOn || order.request !== n) return undefined;
      return order.askedBy === null ? 'by-default' : 'asked';
    },
  }));
}

/**
 * Makes the target a pull request's base, and returns whether the forge allowed that. The forge may then dismiss
 * its approvals, so they are first stored with its requests in flight, whose commits they were given for.
 */
export async function retargetPull(queueContext: ForgeContext, pull: number): Promise<boolean> {
  const { db, queue } = queueContext;
  const forge = await queueContext.forge();
  const { approvedBy } = await forge.reviews(pull);
  for (const link of await listRequestPulls(db, queue, [pull])) {
    // Another worker may have changed the base already, and then the forge lists no approvals.
    if (link.settledAt === null && approvedBy.length > 0)
      await updateRequestPull(db, link, { keptApprovals: approvedBy });
  }
  return forge
    .retarget(pull, await targetBranch(queueContext))
    .then(() => true, expecting(403, 404, 409, 422))
    .then(Boolean);
}

/** While it lands with `moveBranches`, landq itself moves a request's branch, which must not make it stale. */
export const isBranchBeingMoved = (
  { config }: QueueContext,
  { status }: Pick<RequestRow, 'status'>,
): boolean => status === 'landing' && config.forge?.moveBranches === true;

/** A protected or default branch, such as `develop`, must not be moved or deleted when its pull request lands. */
export async function isLongLived(queueContext: ForgeContext, branch: string): Promise<boolean> {
  const { forge, remote } = queueContext;
  return (
    (await (await forge()).isProtected(branch)) || (await remote.defaultBranch()) === `refs/heads/${branch}`
  );
}
