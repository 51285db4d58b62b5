import type { Config } from '@landq/config';
import type { LockedQueue, RequestRow } from '@landq/storage';
import { finishRequest } from './endings';
import { tellAgent } from './tell/agent';
import { tellForge } from './tell/forge';
import { tellWebhooks } from './tell/webhooks';

/** Makes a request's verdict its final status, and tells all who wait for it. False if that was done before. */
export async function concludeRequest(
  locked: LockedQueue,
  request: RequestRow,
  config: Config,
): Promise<boolean> {
  if (!(await finishRequest(locked, request))) return false;
  for (const tell of [tellForge, tellAgent, tellWebhooks]) await tell(locked, request, config);
  return true;
}
