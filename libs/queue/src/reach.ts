import type { CiConfig } from '@landq/config';
import { EVERY_SCOPE, isEvery, type Reach } from '@landq/planner';
import type { Diff } from '@landq/scopes';
import type { QueueContext } from '@landq/worker';

/** The names of all scopes after a diff, if a job for each needs them and they can be listed. */
export async function listScopesFor(
  { analyser }: QueueContext,
  { jobs = {} }: CiConfig,
  diff: Diff,
): Promise<string[] | undefined> {
  return Object.values(jobs).some(({ each }) => each) ? analyser.list(diff) : undefined;
}

/** What a diff affects. An empty one is tested in every scope. */
export async function reachOf(queueContext: QueueContext, ci: CiConfig, diff: Diff): Promise<Reach> {
  const { scopes } = await queueContext.analyser.affected(diff);
  if (scopes.length > 0 && !isEvery(scopes)) return { scopes };
  return { scopes: [EVERY_SCOPE], listed: await listScopesFor(queueContext, ci, diff) };
}
