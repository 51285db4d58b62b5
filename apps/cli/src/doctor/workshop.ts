import {
  accessFor,
  Checkouts,
  closeWorkArea,
  openWorkArea,
  publicUrl,
  type WorkspaceHost,
} from '@landq/sandbox';
import { type Analyser, createAnalyser } from '@landq/scopes';
import { workspaceHostFor } from '@landq/worker';
import type { QueueAccess, Target } from './queue-access';

/** What a worker would have for checking out and analysing a queue's commits. */
export interface Workshop {
  workspaces: WorkspaceHost;
  checkouts: Checkouts;
  analyser: Analyser;
}

/** Fetches the target, and removes all checkouts once `work` has ended. */
export async function inWorkshop<T>(
  { config, clone, remote, host }: QueueAccess,
  { branch, tip }: Target,
  work: (workshop: Workshop) => Promise<T>,
): Promise<T> {
  await remote.fetch([{ sha: tip, ref: `refs/heads/${branch}` }]);
  const area = await openWorkArea(host.settings.workDir);
  const workspaces = workspaceHostFor(area, host.settings, host.config);
  const checkouts = new Checkouts(workspaces, clone, publicUrl(config.repo), remote);
  const access = accessFor(workspaces, config.build, { isTrusted: true });
  const analyser = createAnalyser(config.scopes, { ignore: config.ignore, clone, checkouts, access });
  try {
    return await work({ workspaces, checkouts, analyser });
  } finally {
    await analyser.close();
    await closeWorkArea(area);
  }
}
