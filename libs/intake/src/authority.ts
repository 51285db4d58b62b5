import type { Config } from '@landq/config';
import { UserError } from '@landq/contracts';
import { refusalToMerge } from '@landq/forges';
import { type ForgeContext, termsOf } from '@landq/queue';
import type { QueueContext } from '@landq/worker';

/** landq pushes in its own name, so it must not land for an account that the forge would not let merge. */
export async function requireMayMerge(queueContext: ForgeContext, account: string): Promise<void> {
  const refusal = await refusalToMerge(await termsOf(queueContext), account);
  if (refusal) throw new UserError('forbidden', `${refusal}. Ask someone who may merge to submit it.`);
}

/** Whether the people who sign in do so with their accounts on the queue's forge. */
export const sharesAccounts = (
  queueContext: QueueContext,
  { signIn }: Config,
): queueContext is ForgeContext =>
  signIn !== undefined && signIn.type !== 'oidc' && signIn.url === queueContext.config.forge?.url;
