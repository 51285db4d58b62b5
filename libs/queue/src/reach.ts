import { type CiConfig, rulesOf } from '@landq/config';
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

/** Whether a diff of ignored files alone is tested by a job, and so need not be tested in every scope. */
export const seesIgnoredFiles = (ci: CiConfig): boolean =>
  rulesOf(ci)?.some(({ reads }) => reads === 'tree') ?? false;

/** What a diff must be tested in. An empty one is tested in every scope. */
export async function reachOf(queueContext: QueueContext, ci: CiConfig, diff: Diff): Promise<Reach> {
  const { scopes, isIgnored } = await queueContext.analyser.affected(diff);
  if (isIgnored ? seesIgnoredFiles(ci) : scopes.length > 0 && !isEvery(scopes)) return { scopes };
  return { scopes: [EVERY_SCOPE], listed: await listScopesFor(queueContext, ci, diff) };
}

/** The scopes in which a diff voids the results of builds. A build without `jobs` may have read the ignored files. */
export async function scopesVoidedBy({ analyser, config }: QueueContext, diff: Diff): Promise<string[]> {
  const { scopes, isIgnored } = await analyser.affected(diff);
  return isIgnored && !config.build.jobs ? [EVERY_SCOPE] : scopes;
}
