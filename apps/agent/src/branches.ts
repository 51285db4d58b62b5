import type { AgentKey } from '@landq/storage';
import type { QueueContext } from '@landq/worker';

/** Returns the prefix of the branches that an agent's commits are pushed to. */
export const branchPrefix = ({ queue, n }: AgentKey): string => `refs/heads/landq-agent/${queue}/${n}/`;

/** With `lease`, the push is refused unless the branch is at that commit. */
export async function pushBranch(
  { remote }: QueueContext,
  ref: string,
  sha: string,
  lease?: string,
): Promise<void> {
  const pushed = await remote.push(ref, sha, lease);
  if (pushed.kind !== 'pushed')
    throw new Error(`The remote did not take ${ref}: ${'message' in pushed ? pushed.message : 'it moved'}`);
}
