import type { Config } from '@landq/config';
import { finishRequest, type Line, type RequestRow } from '@landq/storage';
import { tellAgent } from './tell/agent';
import { tellForge } from './tell/forge';
import { tellWebhooks } from './tell/webhooks';

/** Makes a request's verdict its final status, and tells all who wait for it. False if that was done before. */
export async function concludeRequest(line: Line, request: RequestRow, config: Config): Promise<boolean> {
  if (!(await finishRequest(line, request))) return false;
  for (const tell of [tellForge, tellAgent, tellWebhooks]) await tell(line, request, config);
  return true;
}
